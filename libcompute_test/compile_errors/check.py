"""Runs a compiler's command line. Each mistake in its last argument must give one error: its own."""

import pathlib
import re
import subprocess
import sys

expected = re.findall(r"// error: (.*)", pathlib.Path(sys.argv[-1]).read_text())
output = subprocess.run(sys.argv[1:], text=True, capture_output=True).stderr
errors = [line for line in output.splitlines() if " error: " in line and "// error: " not in line]
unexpected = list(errors)
for pattern in expected:
    found = next((line for line in unexpected if re.search(pattern, line)), None)
    if found is None:
        sys.exit("\n".join([*errors, f"the compiler did not say: {pattern}"]))
    unexpected.remove(found)
if unexpected or not expected:
    sys.exit("\n".join(["the compiler also said:", *unexpected]))
