"""compute run and compute eval with waiting clients."""

import json
import unittest

import numpy as np
from PIL import Image

from program import ProgramTest
from test_run import ARRAYS, PICTURES

GUARDED = """
kernel void guarded(global const int* in, global int* out, uint n) {
  if (ID < n)
    out[ID] = in[ID] + 1;
}
kernel void counted(global long* out, long n) { out[ID] = n; }
kernel void numbered(global const int* in, global int* out) { out[ID] = in[ID] + ID; }
kernel void sparse(global int* out) { if (ID % 2 == 0) out[ID] += 1; }
"""

LOAD = ("--clients", 8, "--seconds", 0.1)
REPORT = (r"^\d+ requests of 8 clients in [\d.]+ s on .+\n"
          r"rate      [\d.]+ requests/s\n"
          r"latency   p50 [\d.]+ us, p99 [\d.]+ us, max [\d.]+ us\n"
          r"launches  [\d.]+ per request\n\Z")


class Load(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("k.cl", ARRAYS + GUARDED)
        self.a = np.arange(12, dtype=np.int32)
        self.save("a.npy", self.a)

    def figures(self, *words, clients=8, seconds=0.1):
        done = self.start(*words, "--json")
        found = json.loads(done.stdout)
        self.assertEqual(list(found), ["device", "clients", "seconds", "requests", "requests_per_second",
                                       "p50_us", "p99_us", "max_us", "launches_per_request"])
        self.assertEqual(found["clients"], clients)
        self.assertGreaterEqual(found["seconds"], seconds)
        self.assertGreaterEqual(found["requests"], clients)
        self.assertAlmostEqual(found["requests_per_second"] * found["seconds"], found["requests"], 3)
        self.assertTrue(0 < found["p50_us"] <= found["p99_us"] <= found["max_us"] <= 1.01e6 * found["seconds"])
        self.assertGreater(found["launches_per_request"], 0)
        return found

    def test_an_opaque_kernel_has_a_launch_for_each_request(self):
        found = self.figures("run", "k.cl", "twice", "in:a.npy", "out:c.npy", *LOAD)
        self.assertEqual(found["launches_per_request"], 1)
        self.holds("c.npy", 2 * self.a)

    def test_requests_to_an_independent_kernel_and_to_an_expression_merge(self):
        for words in (("run", "k.cl", "guarded", "in:a.npy", "out:c.npy", "count", "--independent"),
                      ("eval", "int(_1 + 1)", "a.npy", "--out", "c.npy")):
            found = self.figures(*words, "--clients", 256, "--seconds", 0.1, clients=256)
            self.assertLess(found["launches_per_request"], 1)
            self.holds("c.npy", self.a + 1)

    def test_the_checking_mode_reports_a_false_declaration(self):
        self.refuses(1, ["run", "k.cl", "numbered", "in:a.npy", "out:c.npy", "--independent", "--compute.check"],
                     "it is declared independent")

    def test_each_request_starts_from_the_given_inputs_and_from_zeros(self):
        x = np.arange(6, dtype=np.float32).reshape(2, 3)
        self.save("x.npy", x)
        for more in ((), ("--independent",)):
            self.figures("run", "k.cl", "axpy", 3, "in:x.npy", "inout:x.npy:y.npy", *LOAD, *more)
            self.holds("y.npy", 4 * x)
        self.figures("run", "k.cl", "sparse", "out:c.npy", "--global", 4, *LOAD)
        self.holds("c.npy", np.array([1, 0, 1, 0], np.int32))

    def test_ranges_counts_local_memory_and_scratch(self):
        self.figures("run", "k.cl", "sums", "in:a.npy", "local:2", "scratch:12", "out:c.npy:6",
                     "--local", 2, *LOAD)
        self.holds("c.npy", self.a[::2] + self.a[1::2])
        self.figures("run", "k.cl", "ids", "out:c.npy", "--global", "3,2", "--offset", "1,2", *LOAD)
        self.holds("c.npy", np.array([[21, 22, 23], [31, 32, 33]], np.int32))

    def test_pictures(self):
        self.write("p.cl", PICTURES)
        pixels = np.arange(60, dtype=np.uint8).reshape(3, 5, 4)
        Image.fromarray(pixels).save(self.folder / "a.png")
        self.figures("run", "p.cl", "invert", "in:a.png", "sampler:nearest", "out:b.png", *LOAD)
        pixels[..., :3] = 255 - pixels[..., :3]
        np.testing.assert_array_equal(Image.open(self.folder / "b.png"), pixels)

    def test_the_count_of_work_items(self):
        self.start("run", "k.cl", "counted", "out:c.npy", "count", "--global", 3)
        self.holds("c.npy", np.array([3, 3, 3]))
        for more in ((), LOAD):
            self.start("run", "k.cl", "guarded", "in:a.npy", "out:c.npy", "count", "--independent", *more)
            self.holds("c.npy", self.a + 1)

    def test_expressions(self):
        for more in ((), ("--batching",)):
            self.figures("eval", "k * _1 + w[1]", "a.npy", "--let", "k=2", "--let", "w=1,5", "--out", "r.npy",
                         *LOAD, *more)
            self.holds("r.npy", 2.0 * self.a + 5)
            self.figures("eval", "_1", "a.npy", "--reduce", "sum", "--out", "r.npy", *LOAD, *more)
            self.holds("r.npy", np.array(66))
        self.assertEqual(self.start("eval", "_1", "a.npy", "--reduce", "max", "--batching").stdout, "11\n")

    def test_one_option_is_enough(self):
        self.figures("eval", "_1 + 1", "a.npy", "--seconds", 0.1, clients=1)
        self.figures("eval", "1 + 1", "--clients", 2, clients=2, seconds=1)

    def test_the_report_leaves_standard_output_to_a_printed_answer(self):
        for words in (("run", "k.cl", "twice", "in:a.npy", "out:-"), ("eval", "_1 + 1", "a.npy")):
            done = self.start(*words, *LOAD)
            self.assertEqual(done.stdout, self.start(*words).stdout)
            self.assertRegex(done.stderr, REPORT)
        self.assertRegex(self.start("eval", "_1", "a.npy", "--out", "r.npy", *LOAD).stdout, REPORT)

    def test_the_first_error_ends_the_run(self):
        self.refuses(1, ["eval", "x = _1; while (x < 99) x += 1; x", "a.npy", "--step-limit", 5, "--out",
                         "r.npy", "--clients", 8, "--seconds", 1000, "--json"], "too_many_steps")
        self.assertFalse((self.folder / "r.npy").exists())

    def test_wrong_values_and_combinations(self):
        run = ["run", "k.cl", "twice", "in:a.npy", "out:c.npy"]
        evaluate = ["eval", "_1", "a.npy"]
        for command in (run, evaluate):
            for more, text in ((["--clients", 0], "--clients takes 1 to 100000, not 0"),
                               (["--clients", 100001], "--clients takes 1 to 100000, not 100001"),
                               (["--clients", "-1"], "--clients: '-1' is not a whole number"),
                               (["--seconds", 0], "--seconds takes more than 0 and at most 1000000, not 0"),
                               (["--seconds", "-.5"], "--seconds takes more than 0 and at most 1000000, not -0.5"),
                               (["--seconds", "1e9"], "--seconds takes more than 0 and at most 1000000"),
                               (["--seconds", "nan"], "--seconds: 'nan' is not a number"),
                               (["--seconds", "2s"], "--seconds: '2s' is not a number"),
                               (["--json"], "needs --clients or --seconds")):
                self.refuses(2, command + more, text)
        for more in (LOAD, ["--independent"]):
            self.refuses(2, [*run, *more, "--repeat", 2], "--repeat times the parts of a lone run")
        for option in ("--host", "--emit"):
            for more in (LOAD, ["--batching"]):
                self.refuses(2, [*evaluate, option, *more], f"{option} uses no device")
        self.refuses(2, [*run[:-1], "out:-", *LOAD, "--json"], "each output needs a file")
        self.refuses(2, [*evaluate, "--out", "-", *LOAD, "--json"], "--out needs a file")
        self.refuses(2, ["run", "k.cl", "axpy", "count", "in:a.npy", "out:c.npy"],
                     "only an integer can hold the count")


if __name__ == "__main__":
    unittest.main()
