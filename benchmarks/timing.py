"""Timing a command in its own process, and printing the results as Markdown."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple


class Timing(NamedTuple):
    seconds: float
    # Of the largest process that the command ran.
    peak_mib: float
    output: str


# A child's peak memory starts from its parent's, so a small process stands in between.
_MEASURE = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""


def timed(command: list[str | Path], folder: Path | None = None) -> Timing:
    environment = {
        key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"
    }
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-S", "-c", _MEASURE, *command],
        cwd=folder,
        env=environment | {"DVC_NO_ANALYTICS": "1"},
        capture_output=True,
        text=True,
    )
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout}\n{done.stderr}")
    output, _, peak = done.stdout.rstrip().rpartition("\n")
    return Timing(seconds, int(peak) / (2**20 if sys.platform == "darwin" else 2**10), output)


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def with_spread(seconds: Sequence[float]) -> str:
    """Return the median of some runs and, if there are several, their range."""
    digits = 2 if median(seconds) < 10 else 1
    middle, least, most = (f"{own(seconds):.{digits}f}" for own in (median, min, max))
    return f"{middle} ({least}–{most})" if len(seconds) > 1 else middle
