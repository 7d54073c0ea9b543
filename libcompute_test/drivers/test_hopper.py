"""The kernels for Hopper, and what takes their place when they fail."""

import unittest

import numpy as np

from program import ProgramTest
from test_check import odd


class Hopper(ProgramTest):
    def kernels_of(self, *words, env):
        """Runs a command with a fresh cache, and returns its notices and its trace."""
        done = self.start(*words, env={"COMPUTE_TRACE": "trace.json", "COMPUTE_CACHE_DIR": str(self.folder), **env})
        return done.stderr, (self.folder / "trace.json").read_text()

    def setUp(self):
        super().setUp()
        report = self.start("matmul", "--size", 0).stdout
        if not any(name in report for name in ("H100", "H200", "H800")):
            self.skipTest("the device is no Hopper GPU")

    def test_they_are_built_once(self):
        for _ in range(2):
            notices, trace = self.kernels_of("matmul", "--size", 2048, "--precision", "fp16", env={})
            self.assertEqual(notices, "")
            self.assertIn("multiply_tiles", trace)
        self.assertTrue(any(b".target sm_90a" in file.read_bytes() for file in self.folder.rglob("*.program")))

    def test_each_failure_gives_one_notice_and_right_results(self):
        x = np.random.default_rng(1).integers(-2, 3, (1500, 1500)).astype("f4")
        self.save("x.npy", x)
        for fault, cause in [("has odd binaries", ".target sm_90"), ("refuses instructions", "does not compile"),
                             ("drops instructions", "wrong result")]:
            with self.subTest(fault):
                # The script has two sets of kernels.
                notices, trace = self.kernels_of("eval", "(_1 @ _1 + 1) * double(1) - double(_1) @ double(_1)", "x.npy",
                                                 "--precision", "bf16", "--out", "c.npy", env=odd(fault))
                self.assertEqual(notices.count("take slower kernels"), 1, notices)
                self.assertIn(cause, notices)
                self.assertIn("multiply_packed", trace)
                np.testing.assert_array_equal(np.load(self.folder / "c.npy"), np.ones_like(x))
                for file in self.folder.rglob("*.program"):
                    file.unlink()


if __name__ == "__main__":
    unittest.main()
