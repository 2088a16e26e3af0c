"""The defaults on long, wide and many-levelled tables, beside peers. Prints Markdown tables.

Usage: python -m benchmarks.defaults [long] [wide] [levels] [parquet] [honesty].
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data import curved, generate, with_levels
from benchmarks.peers import SIDES
from benchmarks.timing import heading, row, timed, with_spread

RUNS = 3
TABLES = {
    "1,000,000 × 12": lambda: curved(1_000_000),
    "1,000 × 5,000": lambda: generate(1_000, 5_000, 1),
    "25,000 rows, 10 columns of 100 levels": lambda: with_levels(25_000, 10, 100),
    "25,000 rows, 50 columns of 100 levels": lambda: with_levels(25_000, 50, 100),
    "100,000 rows, 1 column of 5,000 levels": lambda: with_levels(100_000, 1, 5_000),
}


def one_side(table: str, side: str, runs: str) -> None:
    """Print the seconds of each run, and the RMSE on the last quarter of the rows."""
    frame = TABLES[table]()
    x, y, cut = frame.drop(columns="y"), frame.y.to_numpy(), len(frame) * 3 // 4
    seconds = []
    for _ in range(int(runs)):
        start = time.perf_counter()
        predicted = SIDES[side](x[:cut], y[:cut], x[cut:])
        seconds.append(time.perf_counter() - start)
    print(json.dumps([seconds, float(np.sqrt(np.mean((predicted - y[cut:]) ** 2)))]))


def side_by_side(tables: list[str], peer: str, peer_runs: int, ours=("Ridgeway",)) -> None:
    heading("Table", "Side", "Seconds", "Ratio", "Peak MiB", "Test RMSE")
    for table in tables:
        for side, runs in ((peer, peer_runs), *((own, RUNS) for own in ours)):
            timing = timed([sys.executable, "-m", __spec__.name, "--side", table, side, str(runs)])
            seconds, rmse = json.loads(timing.output.splitlines()[-1])
            if side == peer:
                work, ratio, of_peer = table, "", np.median(seconds)
            else:
                work, ratio = "", f"{of_peer / np.median(seconds):.1f}×"
            row(work, side, with_spread(seconds), ratio, f"{timing.peak_mib:,.0f}", f"{rmse:.4f}")


def long() -> None:
    # LightGBM takes minutes here, so it runs once.
    side_by_side([*TABLES][:1], "LightGBM", 1)


def wide() -> None:
    side_by_side([*TABLES][1:2], "LightGBM", 1)


def levels() -> None:
    side_by_side([*TABLES][2:], "sparse Ridge", RUNS, ("Ridgeway", "Ridgeway, `degrees: [1]`"))


def parquet() -> None:
    """A whole `dvc repro` on a folder of Parquet files with four columns."""
    heading("Rows", "Seconds", "Peak MiB", "Test RMSE")
    for millions in (10, 100):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "table").mkdir()
            for part in range(millions):
                frame = curved(10**6, 4, part).astype("float32")
                frame.to_parquet(
                    folder / f"table/{part:03}.parquet", use_dictionary=False, compression=None
                )
            timed(["ridgeway", "init", "table", "--target", "y"], folder)
            timing = timed(["dvc", "repro"], folder)
            rmse = json.loads((folder / "metrics/best.json").read_text())["test"]["rmse"]
            row(
                f"{millions},000,000",
                f"{timing.seconds:.0f}",
                f"{timing.peak_mib:,.0f}",
                f"{rmse:.4f}",
            )


def honesty() -> None:
    """Validation scores against the error on fresh rows, over 30 tables of each kind."""
    from ridgeway.api import fit

    heading(
        "Table",
        "Largest validation R²",
        "Worst fresh error over the mean's",
        "Validation error over fresh error",
    )
    for name, rows, signal in (
        ("Noise", 300, 0),
        ("Noise", 3_000, 0),
        ("Curves and an interaction", 300, 0.3),
    ):
        found = []
        for seed in range(30):
            table, fresh = curved(rows, 8, seed, signal), curved(5_000, 8, 100 + seed, signal)
            result = fit(table, "y")
            score = result.metrics["best"]["validation"]
            guesses = result.models["best"].predict(fresh), table.y[result.roles == "train"].mean()
            ours, of_mean = (np.sqrt(np.mean((own - fresh.y) ** 2)) for own in guesses)
            found.append((score["r2"], ours / of_mean, score["rmse"] / ours))
        scores = pd.DataFrame(found)
        row(
            f"{name}, {rows:,} rows",
            *(f"{own:.3f}" for own in (scores[0].max(), scores[1].max(), scores[2].mean())),
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--side"]:
        one_side(*sys.argv[2:])
    else:
        for case in (long, wide, levels, parquet, honesty):
            if case.__name__ in sys.argv[1:] or not sys.argv[1:]:
                case()
