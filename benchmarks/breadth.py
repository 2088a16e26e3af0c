"""Everything that has no peer, at a usual size and at ten times that. Prints a Markdown table.

Usage: python -m benchmarks.breadth. Each time is a whole command, start-up included.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.speed import set_params
from benchmarks.timing import heading, row, timed

SIZES = 20_000, 200_000


def sales(rows: int) -> pd.DataFrame:
    """Return seven numbers with gaps, a date, a flag, and three columns of levels."""
    random = np.random.default_rng(3)
    frame = pd.DataFrame(random.lognormal(size=(rows, 7)).round(3)).add_prefix("n")
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 1400, rows), "D")
    frame["promo"] = random.random(rows) < 0.2
    frame["y"] = frame.n0 * np.sqrt(frame.n1) + frame.promo + random.normal(size=rows)
    for name, count in (("shop", 300), ("maker", 150), ("kind", 6)):
        levels = (count * random.random(rows) ** 2).astype(int)
        frame[name] = np.char.add(f"{name} ", levels.astype(str))
        frame["y"] += random.normal(size=count)[levels] / 2
    frame.loc[::40, "n2"] = np.nan
    return frame.round({"y": 3})


def measure(folder: Path, rows: int) -> dict[str, str]:
    frame, results = sales(rows), {}
    frame.to_csv(folder / "t.csv", index=False)
    frame.to_csv(folder / "de.csv", index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
    money = frame.assign(
        **{f"n{i}": (1000 * frame[f"n{i}"]).map("${:,.2f}".format) for i in (0, 1)}
    )
    money.to_csv(folder / "money.csv", index=False, encoding="utf-16")
    frame.to_parquet(folder / "t.parquet")
    frame.to_excel(folder / "t.xlsx", index=False, engine="xlsxwriter")

    def run(work: str, command: str) -> None:
        timing = timed(command.split(), folder)
        results[work] = f"{timing.seconds:.1f} s, {timing.peak_mib:,.0f} MiB"

    run("`init`", "ridgeway init t.csv --target y")
    run("Cold `dvc repro`, as `init` sets it", "dvc repro")
    timed(["git", "add", "dvc.lock", "metrics", "params.yaml", "dvc.yaml"], folder)
    timed(["git", "-c", "user.name=-", "-c", "user.email=-@-", "commit", "-m", "A run"], folder)
    run("`report` alone", "python -m stages.report")
    run("`predict` to CSV", "ridgeway predict t.csv -o out.csv")
    run("`score`", "ridgeway score t.csv")
    run("`export --to spreadsheet`", "ridgeway export --to spreadsheet")
    set_params(folder, ridge={"alphas": [0.5, 1, 2]})
    run("Rerun after an edit to `ridge.alphas`", "dvc repro")
    run("`compare`", "ridgeway compare")
    set_params(folder, split={"method": "time", "column": "day"})
    run("Rerun with a time split", "dvc repro")
    for work, path in {
        "CSV": "t.csv",
        "CSV with decimal commas and day-first dates": "de.csv",
        "UTF-16 CSV with currency": "money.csv",
        "Parquet": "t.parquet",
        "xlsx": "t.xlsx",
    }.items():
        set_params(folder, data={"path": path})
        run(f"`ingest`: {work}", "python -m stages.ingest")
    return results


def main() -> None:
    columns = []
    for rows in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(measure(Path(folder), rows))
    heading("Work", *(f"{rows:,} rows" for rows in SIZES))
    for work in columns[0]:
        row(work, *(column[work] for column in columns))


if __name__ == "__main__":
    main()
