"""compute matmul, with NumPy as the reference."""

import unittest

import numpy as np

from program import ProgramTest


def numbers(shape, dtype, seed=1):
    """Whole numbers, so that float products are exact."""
    return np.random.default_rng(seed).integers(-8, 9, shape).astype(dtype)


class Files(ProgramTest):
    def product(self, a, b, *words):
        self.save("a.npy", a)
        self.save("b.npy", b)
        return self.start("matmul", "a.npy", "b.npy", *words).stdout

    def gives(self, a, b, dtype):
        self.assertEqual(self.product(a, b, "--out", "c.npy"), "")
        self.holds("c.npy", np.asarray(a.astype(dtype) @ b.astype(dtype)))

    def test_shapes(self):
        for left, right in [((67, 131), (131, 35)), ((5,), (5, 3)), ((3, 5), (5,)), ((5,), (5,)),
                            ((0, 4), (4, 3)), ((3, 0), (0, 2)), ((0,), (0,))]:
            with self.subTest(left=left, right=right):
                self.gives(numbers(left, "f4"), numbers(right, "f4", 2), "f4")

    def test_order_of_elements_and_bytes(self):
        self.gives(np.asfortranarray(numbers((7, 5), ">f8")), numbers((5, 3), "<f8", 2), "f8")

    def test_types(self):
        for left, right, result in [("?", "i1", "i4"), ("u2", "i4", "i4"), ("u4", "i4", "i8"),
                                    ("f2", "f2", "f4"), ("f4", "f8", "f8"), ("i2", "f4", "f8"),
                                    ("i8", "f4", "f8")]:
            with self.subTest(left=left, right=right):
                self.gives(numbers((4, 6), left), numbers((6, 3), right, 2), result)

    def test_integers_wrap_and_their_sum_has_64_bits(self):
        for dtype in ("i4", "i8"):
            limits = np.iinfo(dtype)
            a = np.random.default_rng(1).integers(limits.min, limits.max, (19, 19), dtype)
            self.gives(a, a, dtype)
            self.assertEqual(int(self.product(a, a, "--reduce", "sum")), (a @ a).sum(dtype="i8"))

    def test_a_reduced_number_reads_back_exactly(self):
        a = np.random.default_rng(1).random((33, 17), "f4")
        text = self.product(a, a.T, "--reduce", "max", "--out", "c.npy")
        self.assertEqual(np.float32(text), np.load(self.folder / "c.npy").max())
        self.assertEqual(self.product(a[:0], a.T, "--reduce", "sum").strip(), "0")
        self.refuses(1, ["matmul", "a.npy", "b.npy", "--reduce", "max"], "empty")

    def test_the_product_is_printed_and_abridged(self):
        a = np.arange(4, dtype="i4").reshape(2, 2)
        self.assertEqual(self.product(a, a).split(), ["2", "3", "6", "11"])
        large = numbers((50, 50), "i4")
        self.assertLess(len(self.product(large, large).splitlines()), 10)

    def test_refusals_leave_the_output_alone(self):
        self.write("c.npy", "kept")
        self.save("a.npy", np.ones((2, 3), "f4"))
        self.save("cube.npy", np.ones((3, 3, 3), "f4"))
        self.save("complex.npy", np.ones((3, 3), "c8"))
        self.save("huge.npy", np.full((3, 1), 2**53 + 1, "i8"))
        self.write("short.npy", (self.folder / "a.npy").read_bytes()[:-1])
        self.write("table.csv", "1,2,3\n4,5,6\n")
        for name, text in [("a.npy", "(2, 3)"), ("cube.npy", "(3, 3, 3)"), ("complex.npy", "complex"),
                           ("huge.npy", str(2**53 + 1)), ("short.npy", "truncated"),
                           ("table.csv", "table.csv"), ("absent.npy", "absent.npy")]:
            with self.subTest(name):
                self.refuses(1, ["matmul", "a.npy", name, "--out", "c.npy"], name, text)
        self.assertEqual((self.folder / "c.npy").read_text(), "kept")

    def test_usage(self):
        self.refuses(2, ["matmul", "a.npy"], "two files")
        self.refuses(2, ["matmul", "a.npy", "b.npy", "--size", "4"], "--size")
        self.refuses(2, ["matmul", "--reduce", "mean"], "mean")
        self.save("a.npy", np.ones((2, 2), "i4"))
        self.refuses(1, ["matmul", "a.npy", "a.npy", "--precision", "tf32"], "tf32", "int")


class Seeded(ProgramTest):
    def test_it_reports_a_checked_rate(self):
        for words in (["--size", 101], ["--size", 0], ["--size", 64, "--precision", "tf32x3"]):
            report = self.start("matmul", *words).stdout
            for text in ("device", "GFLOP/s", "passed"):
                self.assertIn(text, report)

    def test_reduce_prints_one_number(self):
        text = self.start("matmul", "--size", 50, "--reduce", "max", "--out", "c.npy").stdout
        self.assertEqual(np.float32(text), np.load(self.folder / "c.npy").max())

    def test_too_large(self):
        self.refuses(1, ["matmul", "--size", 2**40], "too large")


class Tune(ProgramTest):
    def test_later_runs_take_the_file_or_say_why_not(self):
        env = {"COMPUTE_CACHE_DIR": str(self.folder / "cache")}
        demo = ["matmul", "--size", 8]
        self.assertIn("reduce.32", self.start("tune", "--seconds", 1, "--only", "reduce.32", env=env).stdout)
        (file,) = (self.folder / "cache").glob("*.tuning")
        text = file.read_text()
        self.assertNotIn("ignoring", self.start(*demo, env=env).stderr)
        for changed, notice in [(text[:-9], "damaged"), (text.replace("tuning 1", "tuning 0"), "version")]:
            file.write_text(changed)
            self.assertEqual(self.start(*demo, env=env).stderr.count(notice), 1)

    def test_usage(self):
        self.refuses(2, ["tune", "--only", "fft"], "fft", "reduce.32")
        self.refuses(2, ["tune", "--seconds", 0], "--seconds")


if __name__ == "__main__":
    unittest.main()
