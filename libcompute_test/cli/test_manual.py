"""The manual shows only code that the examples build and run, and its links lead somewhere."""

import pathlib
import re
import subprocess
import unittest

from program import BIN, ProgramTest

SOURCES = pathlib.Path(__file__).resolve().parents[2]
PAGES = {path: path.read_text() for path in [SOURCES / "README.md", *SOURCES.glob("docs/*.md")]}

PRINTED = """scaled [3, 6]
error invalid_argument
pairs [3, 7]
grid [-1, -2]
asked [2, 4] [3, 6]
awaited [4, 8]
continued [5, 10]
filled true [22, 28, 49, 64]
loaded true fc1.weight [1, 2, 3, 4]
resident [2, 4, 6]
ticket queued
gated [5, 10]
shape [3, 1, 2]
layer [12, 21]
chunk [2, 4]
chunk [2, 4]
total 4
root 9.4248 9.4248
weighted 2
dot 20
softmax [1, 2] [0.5, 0.5]
the rows are independent, so requests merge under batching
sparse [100, 32]
best [9, 7] at [1, 3]
scores [-1, -1, 1, 1]
largest 22
own 6 3 4
model [3, 7]
shared [3, 6]
1 requests in 1 batches
published [2, inf]
cluster [-1] [-2] 3
"""


def bare(code):
    return re.sub(r"\s+|compute::", "", code)


def anchors(text):
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", text, re.M)}


class Manual(ProgramTest):
    def test_code_is_from_the_examples(self):
        examples = [bare(path.read_text()) for path in SOURCES.glob("apps/examples/**/*.?pp")]
        shown = [code for text in PAGES.values() for code in re.findall(r"```cpp\n(.*?)```", text, re.S)]
        self.assertGreater(len(shown), 20)
        self.assertEqual([code for code in shown if not any(bare(code) in x for x in examples)], [])

    def test_its_code_runs(self):
        with subprocess.Popen([BIN / "compute", "serve", "--port", "0", "--allow-source"], text=True,
                              stdout=subprocess.PIPE) as server:
            try:
                printed = self.start(server.stdout.readline().split()[-1], program="example-manual").stdout
            finally:
                server.kill()
        self.assertEqual(printed.replace("flow [2, 4]\n", ""), PRINTED)  # Only CAF 1.x has flows.

    def test_each_recipe_prints_what_the_manual_shows(self):
        shown = re.findall(r"`example-recipes (\w+)` prints:\n\n```\n(.*?)```", PAGES[SOURCES / "docs/recipes.md"], re.S)
        self.assertEqual(len(shown), 6)
        for name, printed in shown:
            self.assertEqual(self.start(name, program="example-recipes").stdout, printed)

    def test_links(self):
        for page, text in PAGES.items():
            for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", re.sub(r"(?s)```.*?```", "", text)):
                target = (page.parent / file).resolve() if file else page
                self.assertTrue(target.exists(), f"{page.name}: {file}")
                if anchor:
                    self.assertIn(anchor, anchors(PAGES[target]), page.name)

    def test_every_error_code_is_explained(self):
        header = (SOURCES / "libcompute/include/compute/values/errc.hpp").read_text()
        table = PAGES[SOURCES / "docs/errors.md"]
        self.assertEqual(re.findall(r"^\| `(\w+)` \|", table, re.M)[1:],
                         re.findall(r"^  (\w+)(?: = 1)?, +///<", header, re.M))


if __name__ == "__main__":
    unittest.main()
