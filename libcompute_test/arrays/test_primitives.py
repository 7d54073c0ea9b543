"""Top-k, by-key, counting, random numbers and sparse products, against NumPy and SciPy.

Each runs in the interpreter and with each strategy. Under Oclgrind the large sizes are left out, and
so are bools, whose vectors it turns into 255.
"""

import io
import os
import re
import unittest
import zipfile

import numpy as np
from scipy import sparse, stats

from array_test import ArrayTest

NUMBERS = np.random.default_rng(15)
IS_SIMULATED = os.environ.get("COMPUTE_DEVICE") == "Oclgrind"


def large(*cases):
    return [] if IS_SIMULATED else list(cases)


def not_simulated(test):
    return None if IS_SIMULATED else test


def small_numbers(shape, kind=np.float32):
    """Returns whole numbers, whose sums are exact in any order."""
    return NUMBERS.integers(-4, 5, shape).astype(kind)


def best(x, k, axis=-1, largest=True):
    """Returns the values and the indices."""
    order = np.argsort((-x if x.dtype.kind == "f" else ~x) if largest else x, axis=axis, kind="stable")
    order = np.take(order, range(k), axis=axis)
    return np.take_along_axis(x, order, axis), order


def folded(how, start, x, keys, n):
    result = np.full((n, *x.shape[1:]), start, x.dtype)
    with np.errstate(invalid="ignore"):
        how.at(result, keys, x)
    return result


def philox(counter, key):
    """Philox 4x32-10 on arrays of words."""
    a, b, c, d = (np.asarray(word, np.uint64) for word in counter)
    low, half = np.uint64(2**32 - 1), np.uint64(32)
    for turn in range(10):
        x, y = a * np.uint64(0xD2511F53), c * np.uint64(0xCD9E8D57)
        first, second = (np.uint64((word + turn * step) % 2**32) for word, step in zip(key, [0x9E3779B9, 0xBB67AE85]))
        a, b, c, d = (y >> half) ^ b ^ first, y & low, (x >> half) ^ d ^ second, x & low
    return np.stack([a, b, c, d], axis=-1)


def words(indices, seed, stream):
    blocks = philox([indices // 4 % 2**32, indices // 4 >> 32, 0 * indices + stream, 0 * indices], [seed % 2**32, seed % 2**64 >> 32])
    return np.take_along_axis(blocks, indices[..., None] % 4, -1)[..., 0].astype(np.int64)


def uniform(indices, seed, kind=np.float32, stream=0):
    high = words(indices, seed, stream)
    return ((high >> 8) / 2**24 if kind == np.float32 else (high * 2**21 + (words(indices, seed, stream + 1) >> 11)) / 2**53).astype(kind)


class PrimitiveTest(ArrayTest):
    WAYS = [["--host"]] * (not IS_SIMULATED) + [[], ["--compute.strategy=cpu" if IS_SIMULATED else "--compute.strategy=gpu"]]

    def refuses_each_way(self, text, values, *expected):
        for way in self.WAYS:
            with self.subTest(text=text, way=way):
                self.refuses(1, ["eval", text, *self.bind(**values), *way], *expected)

    def plan(self, text, **values):
        plan = self.start("eval", text, *self.bind(**values), "--explain").stdout
        return plan, int(re.search(r"(\d+) bytes of temporaries", plan)[1])


class Selecting(PrimitiveTest):
    def test_lengths_ties_and_nan(self):
        text = "v = top_k(x, k, axis=1); i = arg_top_k(x, k, axis=1); j = arg_top_k(x, k, axis=-2, largest=false);"
        for shape, k in [((2, 0, 3), 0), ((0, 5, 1), 2), ((1, 1, 1), 1), ((3, 7, 2), 7), ((2, 65, 1), 1), ((2, 257, 3), 10), ((1, 1031, 1), 1031),
                         *large(((3, 70_001, 1), 33), ((1, 20_011, 5), 1024), ((2, 3000, 3), 1025), ((5003, 100, 1), 5), ((1, 63, 4099), 3))]:
            for x in [NUMBERS.standard_normal(shape).astype(np.float32), small_numbers(shape) * np.float32(NUMBERS.choice([-1, 1], shape)),
                      *large(np.arange(np.prod(shape), dtype=np.float32).reshape(shape), np.float32(NUMBERS.choice([np.nan] * 999 + [np.inf, -np.inf], shape)))]:
                values, indices = best(x, k, 1)
                self.gives(text, {"v": values, "i": indices, "j": best(x, k, 1, False)[1]}, x=x, k=k)

    def test_types_and_views(self):
        wide, d = NUMBERS.choice([-2**63, -1, 0, 2**40, 2**63 - 1], (40, 3)), NUMBERS.standard_normal((6, 50))
        self.gives("a = top_k(wide, 30, axis=0, largest=false); b = arg_top_k(d.T, 2, axis=0); c = top_k(d[::-1, 1::2], 3); e = top_k(d[2, :], 4);"
                   "g = arg_top_k(d, 5, axis=None);",
                   {"a": best(wide, 30, 0, False)[0], "b": best(d.T, 2, 0)[1], "c": best(d[::-1, 1::2], 3)[0], "e": best(d[2], 4)[0],
                    "g": best(d.ravel(), 5)[1]}, wide=wide, d=d)

    def test_after_a_product(self):
        text = """s = 2 * (q @ x.T) - sum(x * x, axis=1) + q[:, :1]; v = top_k(s, k); i = arg_top_k(s, k);
                  j = arg_top_k(x @ q.T, k, axis=0, largest=false); one = arg_top_k(q[0, :] @ x.T + b, k);"""
        for queries, rows, depth, k in [(1, 1, 1, 1), (3, 70, 5, 4), *large((64, 16_384 + 3, 4, 10), (67, 50_021, 3, 10), (1500, 4200, 2, 3),
                                                                           (5, 3000, 2, 2000), (260, 140_001, 1, 1))]:
            q, x, b = small_numbers((queries, depth)), small_numbers((rows, depth)), small_numbers(rows)
            values, indices = best(2 * q @ x.T - (x * x).sum(axis=1) + q[:, :1], k)
            self.gives(text, {"v": values, "i": indices, "j": best(x @ q.T, k, 0, False)[1], "one": best(x @ q[0] + b, k)[1]},
                       ways=[way for way in self.WAYS if way != ["--host"] or queries * rows < 2e6], q=q, x=x, b=b, k=k)

    @not_simulated
    def test_a_small_k_neither_sorts_nor_stores_the_product(self):
        plan, temporary = self.plan("arg_top_k(sum(x * x, axis=1) - 2 * (q @ x.T), 10, largest=false)", q=small_numbers((1000, 2)), x=small_numbers((200_000, 2)))
        self.assertLess(temporary, 1000 * 200_000 * 4 / 4)
        self.assertLess(self.plan("top_k(x, 10)", x=small_numbers(10**6))[1], 10**6 / 2)


class ByKey(PrimitiveTest):
    TEXT = "s = segment_sum(x, keys, n); low = segment_min(x, keys, n); high = segment_max(x, keys, n); c = bincount(keys, n);"

    def check(self, x, keys, n):
        least, most = (-np.inf, np.inf) if x.dtype.kind == "f" else (np.iinfo(x.dtype).min, np.iinfo(x.dtype).max)
        self.gives(self.TEXT, {"s": folded(np.add, 0, x.astype(np.int64) if x.dtype.kind == "i" else x, keys, n), "c": np.bincount(keys, minlength=n),
                               "low": folded(np.minimum, most, x, keys, n), "high": folded(np.maximum, least, x, keys, n)}, x=x, keys=keys, n=n)

    def test_any_spread_of_keys(self):
        for rows, width, n in [(0, 1, 3), (300, 2, 7), (2300, 1, 300), (40, 1, 4099),
                               *large((0, 2, 0), (5, 0, 2), (1, 1, 1), (127, 3, 1), (1919, 1, 1), (700_001, 1, 1), (600_001, 1, 10**6), (40_009, 5, 64), (1031, 257, 257), (70_001, 2, 70_000))]:
            x, keys = small_numbers((rows, width)), NUMBERS.integers(0, max(n, 1), rows)
            self.check(x, keys, n)
            if rows > 1000 and not IS_SIMULATED:
                x[rows // 2, 0], x[rows // 3, -1] = np.nan, np.inf
                self.check(x, np.where(NUMBERS.random(rows) < 0.97, n // 2, keys), n)

    def test_integers(self):
        self.check(NUMBERS.integers(-2**31, 2**31, (300, 2, 2), np.int32), NUMBERS.integers(0, 5, 300, np.int32), 6)

    @not_simulated
    def test_bools(self):
        flags, keys = np.array([True, False, True]), np.array([2, 0, 2])
        self.gives("a = segment_max(f, k, 3); b = segment_min(f[::-1], k[::-1], 3); c = bincount(f, 2); t = top_k(!f, 2);",
                   {"a": np.uint8([0, 0, 1]), "t": np.uint8([1, 0]), "b": np.uint8([0, 1, 1]), "c": np.int64([1, 2])}, f=flags, k=keys)

    @not_simulated
    def test_long_sums_are_accurate_and_repeat(self):
        x, keys = NUMBERS.random((3_000_000, 1), np.float32), NUMBERS.integers(0, 3, 3_000_000)
        for way in self.WAYS:
            runs = []
            for _ in range(2):
                self.gives(self.TEXT, {"s": np.float32(np.bincount(keys, x[:, 0]))[:, None]}, rtol=2e-7, ways=[way], x=x, keys=keys, n=3)
                runs.append((self.folder / "r_s.npy").read_bytes())
            self.assertEqual(*runs)

    def test_a_bad_key_is_named(self):
        for key, n in [(-2**63, 5000), *large((5, 5), (-1, 5), (2**32, 5))]:
            given = {"x": small_numbers((700, 1)), "keys": np.where(np.arange(700) == 613, key, 4), "n": n}
            for text in ["segment_sum(x, keys, n)", "bincount(keys, n)"]:
                self.refuses_each_way(text, given, f"the key {key} at [613] is out of range for {n} keys")
        for text in ["segment_sum(x, keys, n)", "bincount(keys, n)"]:
            self.refuses_each_way(text, {"x": small_numbers((1, 1)), "keys": np.int64([0]), "n": 0}, "the key 0 at [0]")

    def test_k_means_as_it_is_written(self):
        text = """k = size(c, 0); old = -1; moved = 1;
                  while (moved > 0) {
                    keys = argmin(sum(c * c, axis=1) - 2 * (_1 @ transpose(c)), axis=1);
                    moved = sum(keys != old); old = keys;
                    c = segment_sum(_1, keys, k) / max(bincount(keys, k), 1)[:, None];
                  }
                  c"""
        x = NUMBERS.standard_normal((60 if IS_SIMULATED else 3000, 3))
        centres, old = x[:4], None
        while not np.array_equal(old, keys := ((x[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)):
            centres, old = np.array([x[keys == i].mean(axis=0) for i in range(4)]), keys
        self.gives(text, {"c": centres, "old": old}, atol=1e-12, _1=x, c=x[:4])


class Histograms(PrimitiveTest):
    def test_values_on_and_beside_the_edges(self):
        for kind in np.float32, np.float64:
            for bins, low, high in [(10, 0.1, 0.7), (4097, -0.3, 1e-3),
                                    *large((1, 0, 1), (256, -1, 1), (3, 2.5, 2.5), (100, 1000.1, 1000.9), (7, -1e30, 1e30), (4093, -7.1, 3.3), (4096, 0, 4096), (100_003, -3, 11))]:
                edges = np.histogram_bin_edges(kind([]), bins, (low, high))
                x = np.concatenate([edges, np.nextafter(edges, kind(np.inf)), np.nextafter(edges, kind(-np.inf)), kind([np.nan, np.inf, -np.inf]),
                                    kind(NUMBERS.uniform(2 * low - high, 2 * high - low, (4000 if bins == 10 else 100) if IS_SIMULATED else 70_001)), edges[:1].repeat(300),
                                    kind(NUMBERS.choice(edges, 4096) + (high - low) * np.finfo(kind).eps * NUMBERS.uniform(-4, 4, 4096))])
                x = NUMBERS.permutation(x)[:4200 if IS_SIMULATED else None]
                self.gives("h = histogram(x, bins, low, high);", {"h": np.histogram(x, bins, (low, high))[0]}, x=x, bins=bins, low=low, high=high)

    def test_integers_literals_and_computed_ends(self):
        k, x = NUMBERS.integers(-50, 50, (600, 7), np.int32), NUMBERS.standard_normal(4200)
        self.gives("a = histogram(k, 30, -10, 20); b = histogram(x, 9, min(x), max(x)); c = histogram(k.T[1:, :] * 0.1, 10, -0.1, 0.9);"
                   "d = histogram(x[:0], 2, 0, 1); e = histogram(x[3:], 5, x[1] - 2, 4); f = histogram(x, 2, max(x), min(x));",
                   {"a": np.histogram(k, 30, (-10, 20))[0], "b": np.histogram(x, 9)[0], "c": np.histogram(k.T[1:] * 0.1, 10, (-0.1, 0.9))[0],
                    "d": np.int64([0, 0]), "e": np.histogram(x[3:], 5, (x[1] - 2, 4))[0], "f": np.int64([0, 0])}, k=k, x=x)

    @not_simulated
    def test_ends_from_arithmetic_or_beyond_floats_and_fast_math(self):
        v, k = np.histogram_bin_edges(np.float32([]), 100, (-0.7, 0.7)), np.tile(np.arange(8, dtype=np.int32), 1024)
        self.gives("a = histogram(v, 100, 0 - 2 * s, 2 * s); b = histogram(concat((v[:1], 1 / (0 * v))), 2, -1e39, 1e39);",
                   {"a": np.histogram(v, 100, (-0.7, 0.7))[0], "b": np.int64([1, 0])}, v=v, s=0.35)
        self.gives("h = histogram(k, 8, 0, 8);", {"h": np.bincount(k)}, "--fast-math", k=k)

    @not_simulated
    def test_files_larger_than_the_device(self):
        x, keys = small_numbers((400_001, 4)), NUMBERS.integers(0, 9, 400_001)
        text, small = "h = histogram(x, 5, min(x), 3); c = bincount(keys, 9); s = segment_sum(x, keys, 9);", "--compute.memory-limit=4194304"
        self.gives(text, {"h": np.histogram(x, 5, (-4, 3))[0], "c": np.bincount(keys), "s": folded(np.add, 0, x, keys, 9)}, small, ways=[[]], x=x, keys=keys)
        keys[-1] = 9
        error = self.start("eval", text, *self.bind(x=x, keys=keys), "--save", "c=c.npy", "--save", "s=s.npy", small, status=1).stderr
        self.assertEqual(sum(map(int, re.search(r"starts at row (\d+).*the key 9 at \[(\d+)\]", error).groups())), 400_000)


class Random(PrimitiveTest):
    def test_the_reference_gives_the_published_vectors(self):
        # The known answers of Random123, by D. E. Shaw Research.
        for counter, key, wanted in [([0] * 4, [0] * 2, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
                                     ([2**32 - 1] * 4, [2**32 - 1] * 2, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
                                     ([0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344], [0xA4093822, 0x299F31D0], [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1])]:
            self.assertEqual(philox(counter, key).tolist(), wanted)

    def test_an_element_follows_from_the_seed_and_its_index(self):
        text = "u = uniform((n, m), seed); v = uniform((n, m), seed)[1:, ::-3]; t = uniform((n, m), seed + 1).T;"
        for kind, name in (np.float32, "float"), (np.float64, "double"):
            for n, m, seed in [(3, 5, -7), (4, 64, 2**40 + 3), *large((0, 3, 0), (1, 1, 0), (257, 1031, 1), (512, 1024, 2))]:
                indices = np.arange(n * m).reshape(n, m)
                u = uniform(indices, seed, kind)
                self.gives(text, {"u": u, "v": u[1:, ::-3], "t": uniform(indices, seed + 1, kind).T}, "--real", name, n=n, m=m, seed=seed)
                level = 1 - uniform(indices, seed, kind, 2) if name == "double" else (2**32 - 1 - words(indices, seed, 2) | 1).astype(kind) / 2.0**32
                z = np.sqrt(-2 * np.log(level.astype(float))) * np.cos(2 * np.pi * uniform(indices, seed, kind, 4).astype(float))
                self.gives("z = normal((n, m), seed);", {"z": z.astype(kind)}, "--real", name, atol=32 * np.finfo(kind).eps, n=n, m=m, seed=seed)

    def test_far_elements_and_seeds_in_a_loop(self):
        self.gives("u = uniform((1e12,), 5)[-40:];", {"u": uniform(np.arange(10**12 - 40, 10**12), 5, np.float64)}, ways=self.WAYS[-2:])
        self.gives("i = 0; s = 0; while (i < 3) { s += uniform(6, seed + 2 * i); ++i; }",
                   {"s": sum(uniform(np.arange(6), 1_700_000_001 + 2 * i) for i in range(3))}, "--real", "float", seed=1_700_000_001)

    @not_simulated
    def test_distributions_and_memory(self):
        for name, law in ("uniform", "uniform"), ("normal", "norm"):
            self.start("eval", f"{name}((1e6,), 1)", "--real", "float", "--out", "r.npy")
            self.assertGreater(stats.kstest(np.load(self.folder / "r.npy"), law).pvalue, 0.01)
        self.assertLess(self.plan("x = normal((1e10,), 1); y = uniform((1e10,), 2); mean(x * y) + var(x) + max(y)")[1], 10**6)


class Sparse(PrimitiveTest):
    @staticmethod
    def with_rows(lengths, columns, kind=np.float32):
        """Its columns are unsorted, and some are repeated."""
        offsets = np.concatenate([[0], np.cumsum(lengths, dtype=int)])
        return sparse.csr_matrix((small_numbers(offsets[-1], kind), NUMBERS.integers(0, max(columns, 1), offsets[-1]), offsets), (len(lengths), columns))

    def test_any_lengths_of_rows(self):
        for lengths, columns in [([], 3), ([0, 0], 0), ([1], 1), ([0, 3, 0, 0, 17, 1, 0], 5), ([1919, 1920, 0, 1, 1789, 200, 1830, 300], 9), ([0] * 2100 + [5], 2), ([127, 128] * 3, 31),
                                 *large(([5] * 70_001, 1031), ([3, 700_000, 0, 1_300_001, 2], 4099), (np.int64(NUMBERS.pareto(1.1, 50_000)), 257))]:
            matrix = self.with_rows(lengths, columns)
            for width in [1, 3] + [0, 300] * (matrix.nnz < 100):
                x = small_numbers((columns, width))
                self.gives("y = A @ x;", {"y": matrix @ x}, A=matrix, x=x)

    def test_formats_and_types(self):
        x = small_numbers((40, 2), np.int32)
        for form, kind in [("csr", np.float64), ("csc", np.int64), ("coo", np.float32), ("csc", np.uint8)]:
            matrix = self.with_rows([3, 0, 60, 2], 40, kind).asformat(form)
            exact = matrix.astype(float) @ x
            self.gives("y = 2 * (A @ x[:, 1]) + size(A, 1); z = A @ x[:, ::-1];",
                       {name: value.astype(np.int32 if kind == np.uint8 else kind) for name, value in [("z", exact[:, ::-1])]} |
                       {"y": (2 * exact[:, 1] + 40).astype(np.int64 if kind == np.uint8 else kind)},
                       ways=self.WAYS if form == "csr" or kind == np.int64 else self.WAYS[:1], A=matrix, x=x)

    def test_conjugate_gradients_as_they_are_written(self):
        line = sparse.diags([-1, 2, -1], [-1, 0, 1], (3 if IS_SIMULATED else 40,) * 2)
        matrix = sparse.kronsum(line, line, "csr")
        b = NUMBERS.standard_normal(matrix.shape[0])
        self.gives("x = 0; r = b; p = r; rr = sum(r * r);"
                   "while (rr > goal) { q = A @ p; a = rr / sum(p * q); x += a * p; r -= a * q; s = sum(r * r); p = r + s / rr * p; rr = s; }",
                   {"x": np.linalg.solve(matrix.toarray(), b)}, atol=1e-9, A=matrix, b=b, goal=1e-24)


class Mistakes(PrimitiveTest):
    @not_simulated
    def test_errors_show_the_remedy(self):
        given = self.bind(x=small_numbers((3, 4)), k=np.int64([0, 1]), A=sparse.eye(3, format="csr"))
        for text, *expected in [
                ("top_k(x, 5)", "k is 5, and axis 1 of the shape (3, 4) has 4 elements"), ("top_k(x, -1)", "k is -1"), ("top_k(x, 2, 0)", "top_k(x, k, axis=0)"),
                ("top_k(1, 1)", "single value"), ("top_k(x, argmax(x))", "literals, bound numbers"), ("x.topk(2)", "write top_k(x, k)"),
                ("segment_sum(x, k, 2)", "(3, 4) needs a key for each row", "(2,)"), ("segment_min(x, x, 2)", "one axis"), ("bincount(k, -1)", "number of keys is -1"),
                ("np.bincount(k, minlength=3)", "write bincount(keys, n)"), ("histogram(x, 0, 0, 1)", "number of bins is 0"), ("histogram(x, -5, 0, 1)", "bins is -5"),
                ("histogram(x, 2, 1, 0)", "from 1 to 0"), ("histogram(x, 2, 0, 1 / 0.0)", "finite"), ("histogram(x, 2, x, 1)", "single values"),
                ("np.histogram(x, bins=4)", "histogram(x, bins, low, high)"), ("normal(0, 1)", "a shape and a seed"), ("uniform((2,), 0.5)", "whole number"),
                ("uniform((2,), k)", "one whole number"), ("np.random.rand(3)", "uniform((n, m), seed)"), ("normal(5, 2)", "normal((n,), seed)"), ("uniform((2,), 1e19)", "a long holds"),
                ("s = 16777217; x + uniform((4,), s)", "as long"), ("top_k(x, k=2)", "have no names"), ("if (x > 0) x = top_k(x, 4); x", "any(...)"),
                ("bincount(0 * x - 0.5, 2)", "the key -1 at [0, 0]"), ("bincount(x * nan, 2)", "out of range"),
                ("2 * A @ x", "'A' is sparse", "2 * (A @ x)"),
                ("x.T @ A", "is sparse"), ("A.T @ x", "is sparse"), ("A", "is sparse"), ("A[1]", "is sparse"), ("A @ x.T", "(3, 3) and (4, 3) do not fit"),
                ("A @ x[None, ...]", "not 3 axes")]:
            with self.subTest(text):
                self.refuses(1, ["eval", text, *given, "--host"], *expected)

    @not_simulated
    def test_bad_archives(self):
        def archive(**changes):
            with io.BytesIO() as file:
                np.savez(file, **{"format": "csr", "shape": [2, 3], "indptr": [0, 1, 2], "indices": [0, 2], "data": [1.5, 2.5], **changes})
                return file.getvalue()

        self.write("A.npz", archive())
        self.assertEqual(self.start("eval", "sum(A @ ones(3))", "--let", "A=A.npz", "--host").stdout, "4\n")
        with io.BytesIO() as dense, io.BytesIO() as lacking:
            np.savez(dense, a=np.ones(2))
            with zipfile.ZipFile(io.BytesIO(archive())) as whole, zipfile.ZipFile(lacking, "w") as part:
                for name in set(whole.namelist()) - {"indptr.npy"}:
                    part.writestr(name, whole.read(name))
            cases = [(dense.getvalue(), "no sparse matrix"), (lacking.getvalue(), "has no array 'indptr'")]
        for content, expected in cases + [
                (archive(indices=[0, 3]), "the column 3 at [1], in row 1, is out of range for 3 columns"), (archive(indices=[-1, 0]), "the column -1 at [0]"),
                (archive(indptr=[0, 3, 2]), "the offset 2 at [2] is less"), (archive(indptr=[1, 1, 2]), "first offset is 1"), (archive(indptr=[0, 1, 1]), "last offset is 1"),
                (archive(indptr=[0, 2]), "2 rows need 3 offsets"), (archive(indices=[0]), "1 column indices and 2 values"), (archive(format="csc"), "3 columns need 4 offsets"),
                (archive(format="coo", row=[0, 2], col=[0, 0]), "the row 2 at [1] is out of range for 2 rows"), (archive(format="dia"), "A.tocsr()"),
                (archive(shape=[2**40, 3], format="coo"), "the limit of each is 2147483647"), (archive(shape=[2]), "two lengths"), (archive(data=[1j, 2]), "complex"),
                (archive()[:-30], "its end is missing"), (archive().replace(np.float64(2.5).tobytes(), bytes(8)), "CRC"), (b"", "is empty"), (b"1,2\n", "is text")]:
            with self.subTest(expected):
                self.write("A.npz", content)
                self.refuses(1, ["eval", "A @ ones(3)", "--let", "A=A.npz", "--host"], "--let A: A.npz: ", expected)


if __name__ == "__main__":
    unittest.main()
