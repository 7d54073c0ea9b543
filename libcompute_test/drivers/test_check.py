"""compute check, on the device as it is and with faults."""

import json
import os
import time
import unittest

from program import BIN, ProgramTest


def odd(fault):
    """Returns the environment in which the driver has one of the faults of odd_driver.cpp."""
    return {"ODD_DRIVER": fault,
            "LD_PRELOAD": f"{BIN / 'compute-odd-driver.so'} {os.environ.get('LD_PRELOAD', '')}",
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}


class Check(ProgramTest):
    def results(self, *words, **options):
        report = json.loads(self.start("check", "--json", *words, **options).stdout)
        self.assertIn("driver_version", report["device"])
        return {check["name"]: check for check in report["checks"]}

    def test_all_is_right_or_refused_with_the_cause(self):
        checks = self.results("--seconds", 280)
        right = [name for name, check in checks.items() if check["result"] == "right"]
        self.assertGreater(len(right), 24)
        for name in checks.keys() - right:
            self.assertEqual(checks[name]["result"], "unsupported")
            self.assertRegex(checks[name]["cause"], "fp64|images|loops")

    def test_the_lines(self):
        lines = self.start("check", "--only", "transpose").stdout.splitlines()
        self.assertEqual([line.split()[0] for line in lines[:4]],
                         ["device", "platform", "driver", "limits"])
        self.assertEqual(lines[-1].split(), ["transpose", "right"])
        self.refuses(2, ["check", "--only", "nothing"], "nothing")
        self.refuses(2, ["check", "--seconds", "0"], "--seconds")


class Faults(ProgramTest):
    results = Check.results

    def test_a_wrong_result_and_a_crash(self):
        for fault, result, cause in [("idles", "wrong", "the host has"), ("crashes", "crashed", "Abort")]:
            checks = self.results("--only", "transpose", "--only", "filter", env=odd(fault), status=1)
            self.assertEqual([check["result"] for check in checks.values()], [result] * 2)
            self.assertIn(cause, checks["transpose"]["cause"])

    def test_a_hang(self):
        start = time.monotonic()
        checks = self.results("--only", "transpose", "--seconds", 10, env=odd("hangs"), status=1)
        self.assertEqual(checks["transpose"]["result"], "crashed")
        self.assertLess(time.monotonic() - start, 60)

    def test_memory_that_is_only_reported_as_shared(self):
        names = ["transpose", "reduce and dot", "pipelines"]
        checks = self.results(*(f"--only={name}" for name in names), env=odd("copies"))
        self.assertEqual([check["result"] for check in checks.values()], ["right"] * len(names))

    def test_opencl_1_1_is_not_chosen(self):
        self.refuses(1, ["matmul"], "older than OpenCL 1.2", env=odd("is old"))


if __name__ == "__main__":
    unittest.main()
