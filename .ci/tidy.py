"""Runs clang-tidy on all sources of a build, or on those whose path has a given text.

usage: tidy.py BUILD [TEXT]

Most of the time goes into CAF's headers, so the sources of one folder and target are joined and
checked as one unit. A unit whose file-local names collide is split.
"""

import collections
import concurrent.futures
import json
import os
import pathlib
import shlex
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parents[1]


def units(build, wanted):
    """Maps a folder, a target and its flags to the sources."""
    found = collections.defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = pathlib.Path(entry["file"])
        if source.suffix == ".cpp" and wanted in str(source):
            words = shlex.split(entry["command"])
            end = words.index("-o")
            flags = tuple(word for word in words[1:end] if not word.startswith(("-W", "-O")))
            found[source.parent, words[end + 1].split(".dir/")[0], flags].append(source)
    return found


def findings(sources, flags):
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.writelines(f'#include "{source}" // NOLINT\n' for source in sources)
        joined.flush()
        done = subprocess.run(["clang-tidy", "--quiet", f"--config-file={ROOT}/.clang-tidy",
                               joined.name, "--", *flags], text=True, capture_output=True)
    if "clang-diagnostic-error" in done.stdout and len(sources) > 1:
        middle = len(sources) // 2
        print(f"splitting {sources[0].parent}: {done.stdout.splitlines()[0]}", file=sys.stderr)
        return findings(sources[:middle], flags) + findings(sources[middle:], flags)
    return done.stdout or done.stderr or "clang-tidy failed\n" if done.returncode else ""


def main(build, wanted=""):
    work = sorted(units(pathlib.Path(build), wanted).items(), key=lambda unit: -len(unit[1]))
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        problems = "".join(pool.map(lambda unit: findings(unit[1], unit[0][2]), work))
    print(problems or f"clang-tidy found nothing in {sum(len(unit[1]) for unit in work)} files")
    return 1 if problems or not work else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
