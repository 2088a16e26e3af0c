"""Test error and time of Ridgeway's defaults beside a peer's. Prints a Markdown table.

Usage: python -m benchmarks.accuracy FOLDER [--peer LightGBM|EBM] [--runs 3] [--tables NAME ...].
FOLDER holds Parquet files whose last column is the target.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.peers import SIDES, straight_ridge
from benchmarks.timing import heading, row, with_spread


def measure(frame: pd.DataFrame, sides: list[str], runs: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each side's error over a straight ridge's, and its seconds in each run.

    A quarter of the rows are the test. A small table is split three times, and gives means.
    """
    x, y = frame.iloc[:, :-1], frame.iloc[:, -1].to_numpy(float)
    seeds = (11, 12, 13) if len(y) < 2_000 else (11,)
    ratios, seconds = np.zeros(len(sides)), np.zeros((len(sides), runs))
    for seed in seeds:
        is_test = np.random.default_rng(seed).random(len(y)) < 0.25
        given = x[~is_test], y[~is_test], x[is_test]
        plain = np.linalg.norm(straight_ridge(*given) - y[is_test])
        for place, side in enumerate(sides):
            for run in range(runs):
                start = time.perf_counter()
                predicted = SIDES[side](*given)
                seconds[place, run] += time.perf_counter() - start
            ratios[place] += np.linalg.norm(predicted - y[is_test]) / plain
    return ratios / len(seeds), seconds / len(seeds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer", default="LightGBM", choices=["LightGBM", "EBM"])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--tables", nargs="*")
    given = parser.parse_args()
    sides = ["Ridgeway", given.peer]
    warm = pd.DataFrame({"x": np.arange(30.0)})
    for side in sides:  # Imports are not timed.
        SIDES[side](warm, np.arange(30.0) % 7, warm)

    heading(
        "Table",
        "Rows × columns",
        *(f"{side}: error" for side in sides),
        *(f"{side}: seconds" for side in sides),
    )
    ratios, totals = [], np.zeros((2, given.runs))
    for path in sorted(given.folder.glob("*.parquet")):
        if not given.tables or path.stem in given.tables:
            frame = pd.read_parquet(path)
            errors, seconds = measure(frame, sides, given.runs)
            ratios.append(errors)
            totals += seconds
            size = f"{len(frame):,} × {frame.shape[1] - 1}"
            row(
                path.stem,
                size,
                *(f"{own:.3f}" for own in errors),
                *(f"{own:.2f}" for own in np.median(seconds, axis=1)),
            )
    means = np.exp(np.log(ratios).mean(axis=0))
    row(
        "**Geometric mean; total**",
        "",
        *(f"**{own:.3f}**" for own in means),
        *map(with_spread, totals),
    )


if __name__ == "__main__":
    main()
