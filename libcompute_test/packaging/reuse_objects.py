"""A compiler launcher that takes the library's objects from the build that is being tested.

They are the same for a static and a shared library. Each source is still preprocessed, which shows
that a fetched copy finds its headers. Any other source is compiled.
"""

import os
import pathlib
import shutil
import subprocess
import sys

words = sys.argv[1:]
output = pathlib.Path(words[words.index("-o") + 1]).resolve()
_, is_fetched, name = str(output).partition("/libcompute-build/")
built = pathlib.Path(os.environ["COMPUTE_BUILD"], name)
reuses = is_fetched and built.is_file()
status = subprocess.run(words + ["-E"] if reuses else words).returncode
if reuses and status == 0:
    shutil.copyfile(built, output)
sys.exit(status)
