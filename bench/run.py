"""Runs benchmarks one after another, and prints their results as Markdown."""

import argparse
import os
import platform
import re
import subprocess
import sys
from pathlib import Path


def machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return (f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, "
            f"Linux {platform.release()}")


def main() -> int:
    scripts = {path.stem.removeprefix("bench_"): path
               for path in sorted(Path(__file__).parent.glob("bench_*.py"))}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(scripts)}")
    parser.add_argument("--rounds", type=int, help="runs of each case")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(scripts):
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")
    rounds = ["--rounds", str(arguments.rounds)] if arguments.rounds else []

    print(f"Measured on {machine()}. Figures are medians, with quartiles in brackets.\n")
    failed = []
    for name in arguments.names or scripts:
        print(f"## {name}\n", flush=True)
        if subprocess.run([sys.executable, scripts[name], *rounds]).returncode != 0:
            failed.append(name)
    if failed:
        print(f"Failed or missed a target: {', '.join(failed)}", file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
