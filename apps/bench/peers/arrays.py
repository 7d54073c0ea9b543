"""Times the benchmark's scripts in NumPy on a CPU, or in PyTorch on a GPU.

It first prints the names of its ways, between tabs. Then it answers each line `WORK WAY COUNT SIZE`
with the seconds that so many runs took. The size is a number of rows, or the file of a sparse matrix.
"""

import ctypes
import sys
import time

import numpy as np

WIDTHS = [784, 256, 64, 10]


def with_numpy():
    def softmax(x):
        powers = np.exp(x - x.max(axis=1, keepdims=True))
        return powers / powers.sum(axis=1, keepdims=True)

    def classify(x, w1, b1, w2, b2, w3, b3):
        return softmax(np.maximum(np.maximum(x @ w1 + b1, 0) @ w2 + b2, 0) @ w3 + b3)

    def nearest(x, c):
        return np.argmin((c * c).sum(axis=1) - 2 * (x @ c.T), axis=1)

    def best(x, q):
        scores = q @ x.T
        found = np.argpartition(scores, -10)[:, -10:]
        return np.take_along_axis(found, np.argsort(-np.take_along_axis(scores, found, 1)), 1)

    def k_means(x, c):
        # A product with a matrix of ones is many times quicker than np.add.at.
        keys = nearest(x, c)
        members = np.zeros((len(x), len(c)), np.float32)
        members[np.arange(len(x)), keys] = 1
        return members.T @ x / np.maximum(np.bincount(keys, minlength=len(c)), 1)[:, None].astype(np.float32)

    numbers = np.random.default_rng(1)
    works = {"classify": classify, "softmax": softmax, "nearest": nearest, "best": best, "k-means": k_means,
             "histogram": lambda x: np.histogram(x, 256, (-1, 1)), "uniform": lambda n: numbers.random(n, np.float32),
             "sparse": lambda matrix, x: matrix @ x,
             "standardize": lambda x: (x - x.mean(axis=0)) / x.std(axis=0)}
    name = "NumPy"
    for library in {line.split()[-1] for line in open("/proc/self/maps") if "openblas" in line}:
        if core := getattr(ctypes.CDLL(library), "openblas_get_corename", None):
            core.restype = ctypes.c_char_p
            name = f"NumPy on OpenBLAS {core().decode()}"
    return {name: works}, lambda *shape: numbers.random(shape, np.float32) * 2 - 1, lambda x: x


def with_torch():
    import torch

    def classify(x, w1, b1, w2, b2, w3, b3):
        return torch.softmax(torch.relu(torch.relu(x @ w1 + b1) @ w2 + b2) @ w3 + b3, 1)

    def from_host(work):
        return lambda x, *weights: work(x.cuda(), *weights).cpu()

    def waited(work):
        return lambda *arrays: (work(*arrays), torch.cuda.synchronize())

    def nearest(x, c):
        return torch.argmin((c * c).sum(1) - 2 * (x @ c.T), 1)

    def k_means(x, c):
        keys = nearest(x, c)
        counts = torch.zeros(len(c), device="cuda").index_add_(0, keys, torch.ones(len(x), device="cuda"))
        return torch.zeros_like(c).index_add_(0, keys, x) / counts.clamp(min=1)[:, None]

    works = {"classify": classify, "softmax": lambda x: torch.softmax(x, 1), "nearest": nearest, "k-means": k_means,
             "best": lambda x, q: torch.topk(q @ x.T, 10), "uniform": lambda n: torch.rand(n, device="cuda"),
             "standardize": lambda x: (x - x.mean(0)) / x.std(0, correction=0)}
    torch.set_grad_enabled(False)
    ways = {way: {name: (from_host if name == "classify" else waited)(prepare(work))
                  for name, work in works.items()}
            for way, prepare in [("PyTorch", lambda work: work), ("torch.compile", torch.compile)]}
    return ways, lambda *shape: torch.rand(shape, device="cuda") * 2 - 1, lambda x: x.cpu()


def read_sparse(path, seeded):
    """The file has the number of rows, the offsets, the columns and the values, in 32 bits each."""
    from scipy import sparse
    rows, words = np.fromfile(path, np.int32, 1)[0], np.fromfile(path, np.int32, offset=4)
    indices, values = np.split(words[rows + 1:], 2)
    return [sparse.csr_matrix((values.view(np.float32), indices, words[:rows + 1]), (rows, rows)), seeded(rows)]


def main():
    ways, seeded, on_host = with_torch() if sys.argv[1] == "gpu" else with_numpy()
    makers = {
        "classify": lambda rows: [on_host(seeded(rows, WIDTHS[0]))] + [
            array for n, m in zip(WIDTHS, WIDTHS[1:]) for array in (seeded(n, m) / 16, seeded(m))],
        "softmax": lambda rows: [seeded(rows, 1024)], "standardize": lambda rows: [seeded(rows, 64)],
        **dict.fromkeys(["nearest", "best", "k-means"], lambda rows: [seeded(rows, 128), seeded(64, 128)]),
        "histogram/even": lambda rows: [seeded(rows)], "histogram/one": lambda rows: [seeded(rows) * 0 + 0.3],
        "uniform": lambda rows: [rows], "sparse": lambda path: read_sparse(path, seeded)}
    print(*ways, sep="\t", flush=True)
    made, arrays = None, None
    for line in sys.stdin:
        name, way, count, rows = line.rstrip("\n").split(" ", 3)
        if made != (name, rows):
            made, arrays = (name, rows), makers[name](int(rows) if rows.isdigit() else rows)
        work = list(ways.values())[int(way)][name.split("/")[0]]
        start = time.perf_counter()
        for _ in range(int(count)):
            work(*arrays)
        seconds = time.perf_counter() - start
        # OpenBLAS's threads spin for a while.
        time.sleep(0.15 if sys.argv[1] == "cpu" else 0)
        print(seconds, flush=True)


main()
