"""Each layer includes only those before it, and foreign headers stay in their layers."""

import pathlib
import re
import unittest

LIBRARY = pathlib.Path(__file__).resolve().parents[2] / "libcompute"
LAYERS = ["values", "support", "language", "driver", "programs", "memory", "engine", "actors",
          "algorithms", "cluster", "files", "top"]
# Two installed folders have the names that users know them by.
INSTALLED = {"expr": "language", "runtime": "programs"}
MOST_FILES_IN_A_FOLDER = 28


def layer_of(header):
    """Takes a path as `#include` spells it."""
    parts = pathlib.PurePath(header.removeprefix("compute/")).parts
    if len(parts) == 1:
        return 0 if parts[0] == "config.hpp" else LAYERS.index("top")
    return LAYERS.index(INSTALLED.get(parts[0], parts[0]))


def is_ours(header):
    return "/" in header and header.split("/")[0] in ["compute", *LAYERS]


class Layers(unittest.TestCase):
    def setUp(self):
        self.texts = {str(path.relative_to(LIBRARY / root)): path.read_text()
                      for root in ("include", "src") for path in (LIBRARY / root).rglob("*.[ch]pp")}
        self.includes = [(path, header) for path, text in self.texts.items()
                         for header in re.findall(r'#\s*include [<"](.*?)[>"]', text)]
        self.assertGreater(len(self.includes), 100)

    def refuse(self, is_wrong):
        self.assertEqual([f"{path}: {header}" for path, header in self.includes
                          if is_wrong(path, header)], [])

    def test_order(self):
        self.refuse(lambda path, header: is_ours(header) and layer_of(header) > layer_of(path))

    def test_opencl_and_caf(self):
        self.refuse(lambda path, header: header.startswith("CL/") and not path.startswith("driver/"))
        self.refuse(lambda path, header: header.startswith("caf/")
                    and layer_of(path) < LAYERS.index("actors"))

    def test_the_installed_folder_holds_only_headers_that_stand_alone(self):
        self.assertEqual([path.name for path in (LIBRARY / "include").rglob("*.*")
                          if not path.name.endswith((".hpp", ".hpp.in"))], [])
        self.refuse(lambda path, header: path.startswith("compute/")
                    and header.startswith(tuple(f"{name}/" for name in [*LAYERS, "fmt"])))

    def test_a_kernel_lies_beside_the_code_that_uses_it(self):
        self.refuse(lambda path, header: header.endswith(".cl.inc") and pathlib.PurePath(header).parent
                    not in (pathlib.PurePath(path).parent, pathlib.PurePath("algorithms")))

    def test_folders_are_small(self):
        self.assertEqual([str(folder) for folder in LIBRARY.rglob("*") if folder.is_dir() and
                          sum(x.is_file() for x in folder.iterdir()) > MOST_FILES_IN_A_FOLDER], [])

    def test_jobs_are_admitted_in_one_place(self):
        self.assertEqual([path for path, text in self.texts.items()
                          if re.search(r"(->|\.)admit\(", text)], ["actors/submit.cpp"])

    def test_only_the_compatibility_files_test_the_version_of_caf(self):
        self.assertEqual([path for path, text in self.texts.items()
                          if "CAF_MAJOR_VERSION" in text and "_compat." not in path], [])


if __name__ == "__main__":
    unittest.main()
