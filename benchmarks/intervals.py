"""How well 90% prediction intervals fit the row. Prints a Markdown table.

Usage: python -m benchmarks.intervals FOLDER. It takes the folder's Parquet tables of 5,000 rows or
more, each with its target last, and judges a random quarter of the rows that the fit never saw.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ridgeway.api import fit

LEVEL, LEAST_ROWS = 0.9, 5_000


def interval_score(lower, upper, actual) -> float:
    """Return the mean width, plus 2 / (1 - level) times the mean miss. Lower is better."""
    miss = np.maximum(lower - actual, 0) + np.maximum(actual - upper, 0)
    return float(np.mean(upper - lower + 2 / (1 - LEVEL) * miss))


def measure(frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, float, float]:
    """Return coverage by fifth (ours, and one width's), and our score over two simpler kinds'."""
    is_new = np.random.default_rng(11).random(len(frame)) < 0.25
    split = {"method": "column", "column": "_part", "test_value": "test"}
    table = frame.assign(_part=np.where(is_new, "test", "train"))
    model = fit(table, frame.columns[-1], split=split).models["best"]
    new, actual = frame[is_new], frame[is_new].iloc[:, -1].to_numpy(float)
    ours = model.predict_frame(new, LEVEL)
    on_scale = replace(model, row_intervals=None).predict_frame(new, LEVEL)
    # The rival's one width is the best that these very rows allow.
    width = np.quantile(np.abs(actual - ours.prediction), LEVEL)
    kinds = [
        (ours.lower, ours.upper),
        (ours.prediction - width, ours.prediction + width),
        (on_scale.lower, on_scale.upper),
    ]
    fifths = pd.qcut(ours.prediction.rank(method="first"), 5, labels=False)
    covered = [((low <= actual) & (actual <= high)).groupby(fifths).mean() for low, high in kinds]
    scores = [interval_score(low, high, actual) for low, high in kinds]
    return covered[0].values, covered[1].values, scores[0] / scores[1], scores[0] / scores[2]


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main(folder: Path) -> None:
    row(
        "Table",
        "Coverage by fifth",
        "With one width",
        "Score over one width's",
        "Over one width's on the fitted scale",
    )
    row(*["---"] * 5)
    ratios = []
    for path in sorted(folder.glob("*.parquet")):
        if len(frame := pd.read_parquet(path)) >= LEAST_ROWS:
            ours, constant, *own = measure(frame)
            ratios.append(own)
            spans = (f"{100 * share.min():.0f} to {share.max():.0%}" for share in (ours, constant))
            row(path.stem, *spans, *(f"{ratio:.3f}" for ratio in own))
    row("Geometric mean", "", "", *(f"{mean:.3f}" for mean in np.exp(np.log(ratios).mean(axis=0))))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
