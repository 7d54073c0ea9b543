"""float16 files and --precision in compute eval and compute matmul."""

import unittest

import numpy as np

from array_test import ArrayTest


def numbers(shape, seed=1):
    """Multiples of 1/16, so that products and sums are exact in float32."""
    return (np.random.default_rng(seed).integers(-16, 17, shape) / 16).astype("f2")


def to_bf16(x):
    bits = x.view("u4")
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view("f4")


class Float16(ArrayTest):
    def test_every_kind_of_use_reads_float32(self):
        x, w = numbers((13, 8)), numbers((2, 8, 7), 2)
        a, b = x.astype("f4"), w.astype("f4")
        self.gives("s = sum(x * x, axis=0); v = x[::-2, 1:] + x[0, 0]; t = take(x, arange(3) * 2, axis=1);"
                   "p = x @ w[1, :, 1:] + 1; r = (x[0, :] + 1) @ w",
                   {"s": (a * a).sum(0), "v": a[::-2, 1:] + a[0, 0], "t": a[:, :6:2], "p": a @ b[1, :, 1:] + 1,
                    "r": (a[0] + 1) @ b}, x=x, w=w)
        self.gives("c = cumsum(x); o = sort(transpose(x)); f = reshape(x, (-1,)); j = concat((x, x), axis=0)",
                   {"c": a.cumsum(1), "o": np.sort(a.T), "f": a.ravel(), "j": np.concatenate((a, a))}, x=x)

    def test_they_stay_16_bits_wide(self):
        plan = self.start("eval", "sum(_1)", *self.bind(_1=numbers(1000)), "--explain").stdout
        self.assertIn("reads 2000 bytes", plan)


class Precision(ArrayTest):
    def test_factors_are_rounded(self):
        # Each sum has one term, and so is exact.
        a = np.random.default_rng(1).random((67, 35), "f4") + 1
        b = np.diag(np.random.default_rng(2).random(35, "f4") + 1)
        for name, rounded in [("fp16", lambda x: x.astype("f2").astype("f4")), ("bf16", to_bf16)]:
            wanted = rounded(a) @ rounded(b)
            self.gives("c = a @ b - a", {"c": wanted - a}, "--precision", name, a=a, b=b)
            self.start("matmul", "a.npy", "b.npy", "--precision", name, "--out", "c.npy")
            self.holds("c.npy", wanted)

    def test_float16_files_give_float32(self):
        a, b = numbers((33, 70)), numbers((70, 9), 2)
        self.bind(a=a, b=b)
        self.start("matmul", "a.npy", "b.npy", "--precision", "fp16", "--out", "c.npy")
        self.holds("c.npy", a.astype("f4") @ b.astype("f4"))

    def test_it_says_where_it_changes_nothing(self):
        self.assertIn("no product of float32", self.printed("a @ a", "--precision", "fp16", a=np.eye(2)).stderr)
        self.refuses(1, ["matmul", "a.npy", "a.npy", "--precision", "bf16"], "bf16", "double")
        self.refuses(2, ["eval", "1", "--precision", "fp8"], "fp8", "bf16")


if __name__ == "__main__":
    unittest.main()
