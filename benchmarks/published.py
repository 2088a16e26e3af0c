"""Ridgeway against published figures: NIST's certified regressions, and the prostate data.

Usage: python -m benchmarks.published FOLDER, where FOLDER holds prostate.csv and nist/*.dat.
"""

import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from ridgeway.api import fit

COPIES_TEST = {"method": "column", "column": "copy", "test_value": 1, "folds": 4}


def nist(path: Path) -> None:
    lines = path.read_text().splitlines()
    certified = np.array([float(line.split()[1]) for line in lines if re.match(r"\s+B\d+\s", line)])
    table = pd.DataFrame(np.loadtxt(lines[60:]))
    degree = (len(certified) - 1) // (table.shape[1] - 1)
    # All of NIST's rows must train, so copies of them serve as the test rows.
    both = pd.concat([table.assign(copy=0), table.assign(copy=1)])
    sections = {"transform": {"degrees": [degree], "clip": None}, "lasso": {"l1_ratios": []}}
    found = fit(both, "0", split=COPIES_TEST, **sections).models["linear"].original_units
    error = np.abs(np.append(found.intercept, found.coef) / certified - 1).max()
    print(f"{path.stem}: {-np.log10(error):.1f} right digits in its worst coefficient")


def prostate(path: Path) -> None:
    result = fit(
        path,
        "lpsa",
        split={"method": "column", "column": "train", "test_value": "F"},
        transform={"degrees": [1]},
        lasso={"alphas": [0.209], "l1_ratios": [1]},
    )
    lasso = result.models["lasso"]
    kept = ", ".join(
        f"{term} {coef:.3f}" for term, coef in zip(lasso.terms, lasso.coef, strict=True) if coef
    )
    linear, sparse = result.metrics["test"]["linear"], result.metrics["lasso"]["lasso"]["test"]
    print(f"Prostate, least squares: test MSE {linear['rmse'] ** 2:.3f}")
    print(f"Prostate, lasso: test MSE {sparse['rmse'] ** 2:.3f}; {kept}")


if __name__ == "__main__":
    for file in sorted(Path(sys.argv[1]).glob("nist/*.dat")):
        nist(file)
    prostate(Path(sys.argv[1], "prostate.csv"))
