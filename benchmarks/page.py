"""Run the benchmarks one by one, and put what each prints in its place on the benchmarks page."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
PAGE = FOLDER.parent / "docs" / "explanation" / "benchmarks.md"
SECTION = re.compile(r"<!-- (\w+)\.py( DATA)? -->\n.*?<!-- end -->", re.S)
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def refresh(name, data):
    (section,) = (each for each in SECTION.finditer(PAGE.read_text("utf-8")) if each[1] == name)
    command = [sys.executable, FOLDER / f"{name}.py", *([data] if section[2] else [])]
    output = subprocess.check_output(command, env=os.environ | ONE_THREAD, encoding="utf-8")
    filled = f"{section[0].splitlines()[0]}\n\n{output.strip()}\n\n<!-- end -->"
    PAGE.write_text(PAGE.read_text("utf-8").replace(section[0], filled), "utf-8")


def main():
    names = [section[1] for section in SECTION.finditer(PAGE.read_text("utf-8"))]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    arguments = parser.parse_args()
    for name in arguments.only:
        print(f"Running {name}.py", file=sys.stderr)
        refresh(name, arguments.data)


if __name__ == "__main__":
    main()
