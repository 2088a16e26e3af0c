"""Using a fitted model: predictions, explanations and exports. Prints a Markdown table.

Usage: python -m benchmarks.serving [TABLE.parquet], whose last column is the target. Each time is
a median of five. A command's includes its start-up.
"""

import statistics
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import duckdb
import pandas as pd

from benchmarks.breadth import sales
from benchmarks.timing import heading, row, timed
from ridgeway.api import fit, save_model

ROWS, REPEATS = 1_000_000, 5


def seconds(work: Callable[[], object], calls: int = 1) -> float:
    """Return the median time of one call."""
    return statistics.median(timeit.repeat(work, number=calls, repeat=REPEATS)) / calls


def main() -> None:
    frame = pd.read_parquet(sys.argv[1]) if sys.argv[1:] else sales(20_000)
    model = fit(frame, frame.columns[-1] if sys.argv[1:] else "y").models["final"]
    many, one = frame.sample(ROWS, replace=True, random_state=0), frame[:1]
    heading(f"A model of {len(model.coef):,} terms", "Time")
    row("`model.predict`, one row", f"{1000 * seconds(lambda: model.predict(one), 100):.1f} ms")
    row("`model.predict`, a million rows", f"{seconds(lambda: model.predict(many)):.2f} s")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save_model(model, folder / "m.json")
        many.to_csv(folder / "t.csv", index=False)
        for command in (
            "predict t.csv -o out.csv",
            "predict t.csv -o out.csv --explain",
            "export --to spreadsheet -o m.xlsx",
            "export --to sql --dialect duckdb -o m.sql",
        ):
            words = ["ridgeway", *command.split(), "--model", "m.json"]
            taken = statistics.median(timed(words, folder).seconds for _ in range(REPEATS))
            row(f"`{command}`", f"{taken:.1f} s")
        sql = (folder / "m.sql").read_text(encoding="utf-8")
    with duckdb.connect() as database:
        for label, rows in (("one row", one), ("a million rows", many)):
            database.register("given", rows)
            database.execute("CREATE OR REPLACE TABLE t AS FROM given")
            taken = seconds(lambda: database.execute(f"SELECT {sql} FROM t").fetchnumpy())
            row(f"Its {len(sql) // 1000} kB of SQL in DuckDB, {label}", f"{taken:.1f} s")


if __name__ == "__main__":
    main()
