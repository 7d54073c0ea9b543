"""Runs a compiler's command line, and checks that it names each mistake in its last argument."""

import pathlib
import re
import subprocess
import sys

expected = re.findall(r"// error: (.*)", pathlib.Path(sys.argv[-1]).read_text())
output = subprocess.run(sys.argv[1:], text=True, capture_output=True).stderr
errors = "\n".join(line for line in output.splitlines() if "error" in line)
missing = [text for text in expected if text not in errors]
if missing or not expected:
    sys.exit(f"{errors}\nthe compiler did not say: {missing}")
