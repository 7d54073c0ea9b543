"""Each layer includes only those before it, and foreign headers stay in their layers."""

import pathlib
import re
import unittest

LIBRARY = pathlib.Path(__file__).resolve().parents[2] / "libcompute"
LAYERS = ["values", "expr", "driver", "runtime", "actors", "algorithms", "cluster", "top"]


def layer_of(path):
    folders = [part for part in pathlib.PurePath(path).parts[1:-1] if part != "internal"]
    if folders:
        return LAYERS.index(folders[0])
    return 0 if "internal" in str(path) or str(path) == "compute/config.hpp" else LAYERS.index("top")


class Layers(unittest.TestCase):
    def setUp(self):
        self.texts = {path.relative_to(LIBRARY): path.read_text()
                      for path in (LIBRARY / "compute").rglob("*.[ch]pp")}
        self.includes = [(path, header) for path, text in self.texts.items()
                         for header in re.findall(r'#\s*include [<"](.*?)[>"]', text)]
        self.assertGreater(len(self.includes), 100)

    def refuse(self, is_wrong):
        self.assertEqual([f"{path}: {header}" for path, header in self.includes
                          if is_wrong(path, header)], [])

    def test_order(self):
        self.refuse(lambda path, header: header.startswith("compute/")
                    and layer_of(header) > layer_of(path))

    def test_opencl_and_caf(self):
        self.refuse(lambda path, header: header.startswith("CL/") and "driver" not in path.parts)
        self.refuse(lambda path, header: header.startswith("caf/")
                    and layer_of(path) < LAYERS.index("actors"))

    def test_installed_headers_need_no_internal_ones(self):
        self.refuse(lambda path, header: path.suffix == ".hpp" and "internal" not in path.parts
                    and header.startswith(("compute/internal/", "fmt/")))

    def test_only_the_seam_tests_the_version(self):
        self.assertEqual([str(path) for path, text in self.texts.items()
                          if "CAF_MAJOR_VERSION" in text and "seam" not in path.name], [])


if __name__ == "__main__":
    unittest.main()
