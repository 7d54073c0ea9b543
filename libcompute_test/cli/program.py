"""Runs the built programs, in a temporary folder. COMPUTE_BIN names their folder."""

import os
import pathlib
import subprocess
import tempfile
import unittest

import numpy as np

BIN = pathlib.Path(os.environ["COMPUTE_BIN"]).resolve()


class ProgramTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)

    def start(self, *words, program="compute", status=0, env=None):
        done = subprocess.run([BIN / program, *map(str, words)], cwd=self.folder, text=True,
                              capture_output=True, env={**os.environ, **(env or {})}, timeout=300)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def refuses(self, status, words, *expected, **options):
        done = self.start(*words, status=status, **options)
        self.assertEqual(done.stdout, "")
        for text in expected:
            self.assertIn(text, done.stderr)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)

    def save(self, name, values):
        np.save(self.folder / name, values)

    def holds(self, name, expected):
        found = np.load(self.folder / name)
        self.assertEqual((found.dtype, found.shape), (expected.dtype, expected.shape))
        np.testing.assert_array_equal(found, expected)
