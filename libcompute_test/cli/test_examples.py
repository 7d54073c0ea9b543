"""The examples, against NumPy."""

import unittest

import numpy as np
from PIL import Image

from program import ProgramTest

# OpenCL lets a driver round a float to an 8-bit channel with this error.
ROUNDING = 0.6


def correlate(picture, mask):
    padded = np.pad(picture, 1, mode="edge")
    height, width = picture.shape
    return sum(mask[y][x] * padded[y:y + height, x:x + width] for y in range(3) for x in range(3))


class Examples(ProgramTest):
    def figures(self, name, *words):
        lines = self.start(*words, program="example-" + name).stdout.splitlines()
        return {key: float(value) for key, value in map(str.split, lines)}

    def picture(self, name):
        with Image.open(self.folder / name) as found:
            return np.asarray(found).astype(float)

    def test_first(self):
        matrix = np.arange(16).reshape(4, 4)
        printed = self.start(program="example-first").stdout
        np.testing.assert_array_equal(np.loadtxt(printed.splitlines()), matrix @ matrix)

    def test_classifier(self):
        printed = self.start(program="example-classifier").stdout
        self.assertRegex(printed, r"^3200 answers, 0 of neither model\n\d\d+ replacements\n")

    def test_k_means(self):
        self.assertRegex(self.start(program="example-k_means").stdout, r"^settled after ([3-9]|\d\d+) turns\n")

    def test_neighbours(self):
        self.assertRegex(self.start(program="example-neighbours").stdout, r"^160 of 160 answers are right\n")

    def test_pi(self):
        self.assertAlmostEqual(self.figures("pi")["estimate"], np.pi, delta=7e-4)

    def test_sparse_solver(self):
        found = self.figures("sparse_solver")
        self.assertEqual(found["unknowns"], 10_000)
        self.assertLess(found["error"], 1e-3)

    def test_conjugate_gradient(self):
        for n in (1, 13):
            line = 2 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1)
            exact = np.linalg.solve(np.kron(line, np.eye(n)) + np.kron(np.eye(n), line), np.ones(n * n))
            found = self.figures("conjugate_gradient", "--size", n)
            self.assertAlmostEqual(found["centre"], exact[n // 2 * n + n // 2], delta=1e-3)
            self.assertLess(found["residual"], 1e-4)
            self.assertLess(found["rounds"], 3 * n)

    def test_pictures(self):
        (self.folder / "in").mkdir()
        gray = np.random.default_rng(2).integers(0, 256, (11, 17), dtype=np.uint8)
        Image.fromarray(gray).save(self.folder / "in/gray.png")
        Image.new("RGB", (9, 5), (200, 100, 50)).save(self.folder / "in/flat.JPG", quality=100)
        self.write("in/notes.txt", "no picture")
        self.start("in", "out", program="example-pictures")

        soft = self.picture("out/gray.png.blur.png")
        np.testing.assert_allclose(soft, correlate(gray, np.outer([1, 2, 1], [1, 2, 1]) / 16), atol=ROUNDING)
        sobel = np.outer([1, 2, 1], [-1, 0, 1])
        slope = np.hypot(correlate(soft, sobel), correlate(soft, sobel.T)) / 4
        np.testing.assert_allclose(self.picture("out/gray.png.edges.png"), slope, atol=ROUNDING)
        counts = np.bincount(soft.astype(int).ravel(), minlength=256)
        bars = (self.picture("out/gray.png.histogram.png") == 0).sum(axis=0)
        np.testing.assert_array_equal(bars, -(-100 * counts // counts.max()))
        np.testing.assert_allclose(self.picture("out/flat.JPG.blur.png"),
                                   np.full((5, 9, 4), (200, 100, 50, 255)), atol=2)

        self.write("in/z.png", "damaged")
        self.refuses(1, ["in", "out"], "z.png", program="example-pictures")

    def test_statistics_of_a_file_larger_than_the_device(self):
        values = np.random.default_rng(3).normal(1000, 2, 3_000_017).astype(np.float32)
        values.tofile(self.folder / "values.f32")
        found = self.figures("statistics", "values.f32", "--memory-limit", 1 << 20)
        exact = values.astype(float)
        np.testing.assert_allclose(list(found.values()),
                                   [exact.size, exact.min(), exact.max(), exact.mean(), exact.std()], rtol=1e-5)


class Clblast(ProgramTest):
    def test_axpy_on_a_slice(self):
        self.assertEqual(self.start(program="example-clblast").stdout, "10 12 14 16 10\n")


if __name__ == "__main__":
    unittest.main()
