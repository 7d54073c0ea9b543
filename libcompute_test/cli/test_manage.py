"""compute devices, compute cache, and what all commands share."""

import concurrent.futures
import json
import signal
import subprocess
import unittest

import numpy as np

from program import BIN, ProgramTest


class Devices(ProgramTest):
    def test_the_list_marks_one_default(self):
        devices = json.loads(self.start("devices", "--json").stdout)
        defaults = [device for device in devices if device["default"]]
        self.assertEqual(len(defaults), 1)
        self.assertIn(f"* {defaults[0]['index']}: {defaults[0]['name']}", self.start("devices").stdout)

    def test_selectors(self):
        two = {"POCL_DEVICES": "pthread pthread"}
        devices = json.loads(self.start("devices", "--json", env=two).stdout)
        last = str(devices[-1]["index"])
        self.assertIn(f"* {last}:", self.start("devices", "--device", last, env=two).stdout)
        self.assertIn(f"* {last}:", self.start("devices", env={**two, "COMPUTE_DEVICE": last}).stdout)
        self.assertIn("abacus", self.start("matmul", "--device", "abacus", status=1).stderr)

    def test_no_platform_says_how_to_install_one(self):
        none = {"OCL_ICD_VENDORS": str(self.folder), "OCL_ICD_FILENAMES": ""}
        self.refuses(1, ["matmul"], "pocl-opencl-icd", env=none)

    def test_wrong_usage(self):
        for words in ([], ["juggle"], ["devices", "--loud"], ["cache"], ["devices", "--compute.x=1"]):
            self.refuses(2, words, "--help")

    def test_a_flag_takes_true_false_or_no_value(self):
        self.write("k.cl", "kernel void past(global int* x) { x[1] = 1; }")
        self.write("fine.cl", "kernel void fine(global int* x) { x[0] = 1; }")
        for setting in ("--compute.check", "--compute.check=true"):
            self.refuses(1, ["run", "k.cl", "past", "--global", 1, "out:-", setting], "out_of_bounds")
        for value, uploads in (("true", False), ("false", True)):
            self.save("x.npy", np.zeros(1 << 20, np.int32))
            self.start("run", "fine.cl", "fine", "inout:x.npy:y.npy", "--device", "cpu",
                       f"--compute.in-place={value}", "--compute.trace=trace.json")
            self.assertEqual('"cat":"upload"' in (self.folder / "trace.json").read_text(), uploads)
        self.refuses(2, ["devices", "--compute.check=maybe"], "not a valid setting")


class Outputs(ProgramTest):
    def test_a_killed_writer_leaves_the_old_file(self):
        old, new = np.arange(5, dtype=np.int32), np.arange(100_000, dtype=np.int32)
        self.save("new.npy", new)
        self.save("out.npy", old)
        size = (self.folder / "new.npy").stat().st_size
        for limit in (0, 1, 4096, size - 1, size):
            # The signal for a file that grows past the limit ends the process on the spot.
            done = subprocess.run(["prlimit", "--core=0", f"--fsize={limit}", BIN / "compute", "eval", "_1",
                                   "new.npy", "--host", "--out", "out.npy"], cwd=self.folder)
            self.assertEqual(done.returncode, -signal.SIGXFSZ if limit < size else 0)
            self.holds("out.npy", old if limit < size else new)


class Cache(ProgramTest):
    def test_processes_share_a_folder_that_can_be_listed_and_cleared(self):
        env = {"COMPUTE_CACHE_DIR": str(self.folder / "cache")}
        self.write("k.cl", "kernel void seven(global int* out) { out[0] = 7; }")
        words = ["run", "k.cl", "seven", "--global", 1, "out:-"]
        with concurrent.futures.ThreadPoolExecutor() as pool:
            runs = list(pool.map(lambda _: self.start(*words, env=env).stdout, range(3)))
        self.assertEqual(runs, ["7\n"] * 3)
        self.assertRegex(self.start("cache", "list", env=env).stdout, r"\A.*k\.cl: seven\n\Z")
        self.write("cache/notes.txt", "mine")
        self.start("cache", "clear", env=env)
        self.assertEqual([path.name for path in (self.folder / "cache").iterdir()], ["notes.txt"])


if __name__ == "__main__":
    unittest.main()
