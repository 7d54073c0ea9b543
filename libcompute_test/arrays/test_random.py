"""Random scripts give what NumPy gives, in the interpreter and on the device with each strategy.

COMPUTE_RANDOM_SCRIPTS sets the number of scripts for the device, and COMPUTE_RANDOM_SEED the first
seed. Each script has several statements, and runs on several shapes.
"""

import os
import subprocess
import unittest
import warnings

import numpy as np

from program import BIN, ProgramTest
from random_arrays import Script, awkward_lengths

FIRST_SEED = int(os.environ.get("COMPUTE_RANDOM_SEED", 0))
DEVICE_SCRIPTS = int(os.environ.get("COMPUTE_RANDOM_SCRIPTS", 4))


class RandomScripts(ProgramTest):
    def agrees(self, script, lengths, seed, *ways):
        """Returns how many statements it has compared."""
        data = script.data(lengths, seed)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            expected = script.expected(data)
        self.write("script.txt", script.text)
        words = [BIN / "compute", "eval", "--file", "script.txt"]
        for name, values in data.items():
            self.save(f"{name}.npy", values)
            words += ["--let", f"{name}={name}.npy"]
        for name in script.statements:
            words += ["--save", f"{name}={name}.npy"]
        for way in ways:
            with self.subTest(seed=seed, lengths=lengths, way=way, script=script.text):
                done = subprocess.run(words + way, cwd=self.folder, text=True, capture_output=True)
                self.assertEqual(done.returncode, 1 if expected is None else 0, done.stderr)
                self.assertNotRegex(done.stderr, "data race|Invalid (read|write)|divergence|Unaligned")
                if expected is None:
                    self.assertRegex(done.stderr, "out of range|is empty")
                for name, values in (expected or {}).items():
                    found = np.load(self.folder / f"{name}.npy")
                    self.assertEqual(found.shape, values.shape, name)
                    np.testing.assert_allclose(found, values.astype(float), 1e-5, 1e-6, err_msg=name)
        return len(expected or {})

    def test_interpreter(self):
        compared = sum(self.agrees(Script(seed, 8), awkward_lengths(seed, 3000), seed, ["--host"])
                       for seed in range(FIRST_SEED, FIRST_SEED + 500))
        self.assertGreater(compared, 3000)

    def test_device(self):
        largest = int(os.environ.get("COMPUTE_RANDOM_ELEMENTS", 300_000))
        compared = 0
        for seed in range(FIRST_SEED, FIRST_SEED + DEVICE_SCRIPTS):
            script = Script(seed, 5)
            way = [f"--compute.strategy={'gpu' if seed % 4 == 3 else 'auto'}"]
            for shape in range(8 * seed, 8 * seed + 8):
                compared += self.agrees(script, awkward_lengths(shape, largest), shape, way)
        self.assertGreater(compared, 0)


if __name__ == "__main__":
    unittest.main()
