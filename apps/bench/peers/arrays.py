"""Times the benchmark's scripts in NumPy on a CPU, or in PyTorch on a GPU.

It first prints the names of its ways, between tabs. Then it answers each line `WORK ROWS WAY COUNT`
with the seconds that so many runs took.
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

    works = {"classify": classify, "softmax": softmax,
             "standardize": lambda x: (x - x.mean(axis=0)) / x.std(axis=0),
             "nearest": lambda x, c: np.argmin((c * c).sum(axis=1) - 2 * (x @ c.T), axis=1)}
    name = "NumPy"
    for library in {line.split()[-1] for line in open("/proc/self/maps") if "openblas" in line}:
        if core := getattr(ctypes.CDLL(library), "openblas_get_corename", None):
            core.restype = ctypes.c_char_p
            name = f"NumPy on OpenBLAS {core().decode()}"
    numbers = np.random.default_rng(1)
    return {name: works}, lambda *shape: numbers.random(shape, np.float32) * 2 - 1, lambda x: x


def with_torch():
    import torch

    def classify(x, w1, b1, w2, b2, w3, b3):
        return torch.softmax(torch.relu(torch.relu(x @ w1 + b1) @ w2 + b2) @ w3 + b3, 1)

    def from_host(work):
        return lambda x, *weights: work(x.cuda(), *weights).cpu()

    def waited(work):
        return lambda *arrays: (work(*arrays), torch.cuda.synchronize())

    works = {"classify": classify, "softmax": lambda x: torch.softmax(x, 1),
             "standardize": lambda x: (x - x.mean(0)) / x.std(0, correction=0),
             "nearest": lambda x, c: torch.argmin((c * c).sum(1) - 2 * (x @ c.T), 1)}
    torch.set_grad_enabled(False)
    ways = {way: {name: (from_host if name == "classify" else waited)(prepare(work))
                  for name, work in works.items()}
            for way, prepare in [("PyTorch", lambda work: work), ("torch.compile", torch.compile)]}
    return ways, lambda *shape: torch.rand(shape, device="cuda") * 2 - 1, lambda x: x.cpu()


def main():
    ways, seeded, on_host = with_torch() if sys.argv[1] == "gpu" else with_numpy()
    makers = {
        "classify": lambda rows: [on_host(seeded(rows, WIDTHS[0]))] + [
            array for n, m in zip(WIDTHS, WIDTHS[1:]) for array in (seeded(n, m) / 16, seeded(m))],
        "softmax": lambda rows: [seeded(rows, 1024)], "standardize": lambda rows: [seeded(rows, 64)],
        "nearest": lambda rows: [seeded(rows, 128), seeded(64, 128)]}
    print(*ways, sep="\t", flush=True)
    made, arrays = None, None
    for line in sys.stdin:
        name, rows, way, count = line.split()
        if made != (name, rows):
            made, arrays = (name, rows), makers[name](int(rows))
        work = list(ways.values())[int(way)][name]
        start = time.perf_counter()
        for _ in range(int(count)):
            work(*arrays)
        seconds = time.perf_counter() - start
        # OpenBLAS's threads spin for a while.
        time.sleep(0.15 if sys.argv[1] == "cpu" else 0)
        print(seconds, flush=True)


main()
