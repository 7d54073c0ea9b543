"""Tests compute eval and the Mandelbrot example against NumPy."""

import os
import pty
import subprocess
import unittest
import zlib

import numpy as np
from program import BIN, ProgramTest

BACK_ENDS = ((), ("--host",))

MANDELBROT = """\
// The turns before c = re + i im escapes.
square_re(x, y) = sqr(x) - sqr(y);
square_im(x, y) = 2 * x * y;
int i = 0;
x = 0; y = 0;
while (x*x + y*y < 4 && i < 1000000) {
  t = square_re(x, y) + re;
  y = square_im(x, y) + im;
  x = t;
  i++;
}
i
"""


class Eval(ProgramTest):
    def setUp(self):
        super().setUp()
        self.random = np.random.default_rng(5)

    def prints(self, expected, *words):
        for back_end in BACK_ENDS:
            done = self.start("eval", *words, *back_end)
            self.assertEqual((done.stdout.split(), done.stderr), (expected.split(), ""))

    def writes(self, expected, *words):
        for back_end in BACK_ENDS:
            self.start("eval", *words, "--out", "r.npy", *back_end)
            self.holds("r.npy", np.asarray(expected))

    def test_one_value(self):
        self.prints("0.5", "1/2")
        self.prints("-1", "-cos(0)")
        self.prints("-5", "-hypot(3, 4)")
        self.prints("1", "1 < 2 && 3 > 2 ? 1 : 0")
        self.prints("0.33333334", "1/3", "--real", "float")
        self.prints("9007199254740993", "long n; n", "--let", "n=9007199254740993")
        self.prints("-20.5", "10 * -bias[i] - k", "--let", "bias=1,2,3", "--let", "i=1", "--let", "k=1/2")

    def test_result_has_the_shape_and_type_of_the_inputs(self):
        for dtype in np.float32, np.float64:
            values = self.random.random((3, 5, 7)).astype(dtype)
            self.save("a.npy", np.asfortranarray(values))
            self.writes(dtype(np.pi) * np.sqrt(2 + values), "pi * sqrt(2 + _1)", "a.npy")
        for shape in (0, 3), ():
            self.save("a.npy", np.ones(shape))
            self.writes(np.full(shape, np.pi * np.sqrt(3)), "pi * sqrt(2 + _1)", "a.npy")

    def test_integers_and_mixed_inputs(self):
        whole = np.arange(-9, 10)
        reals = self.random.random(19)
        self.save("l.npy", whole)
        self.save("b.npy", whole.astype(np.int8))
        self.save("d.npy", reals)
        self.writes(np.trunc(whole / 2).astype(np.int32), "_1 / 2", "b.npy")
        self.writes(whole * 0.5 + reals[np.abs(whole)], "_1 * 0.5 + t[abs(_1)]", "l.npy", "--let", "t=d.npy")
        self.writes((whole * reals > whole - 1).astype(np.uint8), "_1 * _2 > _3 - 1", "l.npy", "d.npy", "b.npy")

    def test_reductions(self):
        values = self.random.integers(-1000, 1000, 10_001).astype(np.float64)
        self.save("a.npy", values)
        self.save("i.npy", np.full(3, 2**31 - 1, np.int32))
        self.save("nan.npy", np.array([1, np.nan, -2]))
        self.save("empty.npy", np.zeros(0))
        self.writes(values @ values, "_1 * _2", "a.npy", "a.npy", "--reduce", "sum")
        self.prints(str(3 * (2**31 - 1)), "_1", "i.npy", "--reduce", "sum")
        self.writes(values.min(), "_1", "a.npy", "--reduce", "min")
        self.prints("nan", "_1", "nan.npy", "--reduce", "min")
        self.writes(np.int32(1), "_1 > 0", "a.npy", "--reduce", "max")
        self.prints("0", "_1 * _2", "empty.npy", "empty.npy", "--reduce", "sum")
        self.refuses(1, ["eval", "_1", "empty.npy", "--reduce", "min"], "empty")

    def test_arrays_larger_than_the_device(self):
        values = self.random.integers(0, 100, 1_000_003).astype(np.float64)
        self.save("a.npy", values)
        limit = "--compute.memory-limit=2000000"
        self.writes(np.pi * np.sqrt(2 + values), "pi * sqrt(2 + _1)", "a.npy", limit)
        self.writes(values @ values, "_1 * _2", "a.npy", "a.npy", "--reduce", "sum", limit)
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        subprocess.run([BIN / "compute", "eval", "pi * sqrt(2 + _1)", "a.npy", "--out", "r.npy", limit],
                       cwd=self.folder, stderr=terminal, check=True, timeout=300)
        os.set_blocking(screen, False)
        self.assertIn(b"%", os.read(screen, 4096))

    def test_script_from_a_file(self):
        self.write("m.txt", MANDELBROT)
        for expected, re, im in ("61", -0.7435669, 0.1314023), ("2", 1, 1), ("1000000", 0, 0):
            self.prints(expected, "--file", "m.txt", "--let", f"re={re}", "--let", f"im={im}")
        for encoding in "utf-8-sig", "utf-16":
            self.write("w.txt", MANDELBROT.replace("\n", "\r\n").encode(encoding))
            self.prints("2", "--file", "w.txt", "--let", "re=1", "--let", "im=1")
        for back_end in BACK_ENDS:
            self.refuses(1, ["eval", "--file", "m.txt", "--let", "re=0", "--let", "im=0",
                             "--step-limit", "99", *back_end], "step limit of 99")

    def test_a_sum_of_ten_thousand_terms(self):
        self.save("a.npy", np.arange(3.0))
        self.writes(np.arange(3.0) * 10_000, "+".join(["_1"] * 10_000), "a.npy")

    def test_compute_run_takes_the_emitted_kernel(self):
        values = self.random.random(11)
        self.save("a.npy", values)
        self.write("k.cl", self.start("eval", "pi * sqrt(kernel + _1)", "--let", "kernel=0", "--emit").stdout)
        self.start("run", "k.cl", "transform", "in:a.npy", "out:r.npy", "2")
        self.holds("r.npy", np.pi * np.sqrt(2 + values))

    def test_refusals(self):
        self.save("a.npy", np.zeros((2, 3)))
        self.save("b.npy", np.zeros(6))
        self.write("bad.txt", "x = 1;\ny = (x + ;\n")
        for status, words, *expected in (
            (1, ["_1 + _2", "a.npy", "b.npy"], "a.npy has (2, 3)", "b.npy has (6,)"),
            (1, ["-1 +* 2"], "line 1, column 5", "\n  -1 +* 2\n      ^"),
            (1, ["--file", "bad.txt"], "bad.txt: line 2, column 10"),
            (1, ["--file", "missing.txt"], "missing.txt"),
            (1, ["(" * 50_000], "limit of 256"),
            (1, ["_2", "a.npy"], "_2 is unbound"),
            (1, ["x = 1"], "no result"),
            (1, ["k", "--let", "k=1 5"], "--let k", "column 3"),
            (1, ["int n; n", "--let", "n=2.5"], "int cannot hold 2.5"),
            (1, ["k", "--let", "k=1", "--let", "k=2"], "given twice"),
            (2, ["k", "--let", "k"], "NAME=VALUE"),
            (2, [], "expression"),
            (2, ["1", "-x"], "-x is no option"),
            (2, ["1", *["a.npy"] * 4], "three arrays"),
            (2, ["1", "--emit", "--host"], "--emit"),
        ):
            with self.subTest(words=words[0][:20] if words else ""):
                self.refuses(status, ["eval", *words], *expected)

    def test_mandelbrot_example(self):
        self.start("m.png", 40, program="example-mandelbrot")
        columns, rows = np.meshgrid(np.arange(40), np.arange(30))
        re, im = -2.2 + 3.2 / 40 * columns, 1.2 - 3.2 / 40 * rows
        x, y, turns = np.zeros((3, 30, 40))
        for _ in range(500):
            inside = x * x + y * y < 4
            x, y = np.where(inside, x * x - y * y + re, x), np.where(inside, 2 * x * y + im, y)
            turns += inside
        expected = np.where(turns == 500, 0, 255 * np.log(turns) / np.log(500)).astype(np.uint8)
        np.testing.assert_array_equal(gray_pixels((self.folder / "m.png").read_bytes(), 40), expected)


def gray_pixels(png, width):
    """Decodes a small PNG of 8-bit gray, whose data is one chunk."""
    data = zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4:])
    rows = [[0] * (width + 1)]
    for start in range(0, len(data), width + 1):
        above, row = rows[-1], [0]
        for i in range(width):
            left, up, corner = row[i], above[i + 1], above[i]
            paeth = min((left, up, corner), key=lambda near, aim=left + up - corner: abs(aim - near))
            guess = (0, left, up, (left + up) // 2, paeth)[data[start]]
            row.append((data[start + 1 + i] + guess) % 256)
        rows.append(row)
    return np.array(rows)[1:, 1:]


if __name__ == "__main__":
    unittest.main()
