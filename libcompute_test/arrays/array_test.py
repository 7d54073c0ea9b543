"""Runs `compute eval` on NumPy's arrays and SciPy's sparse matrices."""

import numpy as np
from scipy import sparse

from program import ProgramTest


class ArrayTest(ProgramTest):
    WAYS = [["--host"], []]

    def bind(self, **values):
        words = []
        for name, value in values.items():
            if isinstance(value, np.ndarray):
                self.save(f"{name}.npy", value)
                value = f"{name}.npy"
            elif sparse.issparse(value):
                sparse.save_npz(self.folder / f"{name}.npz", value)
                value = f"{name}.npz"
            words += [value] if name.startswith("_") else ["--let", f"{name}={value}"]
        return words

    def gives(self, text, wanted, *more, rtol=0, atol=0, ways=None, **values):
        """Checks the variables in `wanted`, with their types, and returns the notices."""
        words = self.bind(**values) + [word for name in wanted for word in ("--save", f"{name}=r_{name}.npy")]
        for way in ways or self.WAYS:
            notices = self.start("eval", text, *words, *more, *way).stderr
            self.assertNotRegex(notices, "data race|Invalid (read|write)|divergence|Unaligned")
            for name, value in wanted.items():
                with self.subTest(text=text, name=name, way=way):
                    found, value = np.load(self.folder / f"r_{name}.npy"), np.asarray(value)
                    self.assertEqual((found.dtype, found.shape), (value.dtype, value.shape))
                    if value.dtype.kind == "f":
                        np.testing.assert_allclose(found, value, rtol, atol)
                    else:
                        np.testing.assert_array_equal(found, value)
        return notices

    def printed(self, text, *more, **values):
        return self.start("eval", text, *self.bind(**values), "--host", *more)
