"""Test RMSE of Ridgeway's defaults against a careful degree-1 scikit-learn pipeline.

Usage: python -m benchmarks.accuracy FOLDER, where FOLDER holds the public tables named below.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from ridgeway.api import fit

SPLITS = 5
# File, separator, target, and the IDs and leaks that both sides leave out.
TABLES = {
    "Boston": ("boston_mass.csv", ",", "medv", ["rownames", "black"]),
    "Hitters": ("hitters.csv", ",", "Salary", ["rownames"]),
    "diabetes": ("diabetes.data", "\t", "Y", []),
    "prostate": ("prostate.csv", ",", "lpsa", ["id", "train"]),
    "concrete": ("Concrete_Data.csv", ";", "Concrete compressive strength", []),
    "red wine": ("winequality-red.csv", ";", "quality", []),
    "California": ("california_housing.csv", ",", "median_house_value", []),
    "Ames": ("AmesHousing.txt", "\t", "SalePrice", ["Order", "PID"]),
    "bike": ("bike_hour.csv", ",", "cnt", ["instant", "dteday", "casual", "registered"]),
}


def baseline_rmse(frame: pd.DataFrame, target: str, roles: np.ndarray) -> float:
    columns = make_column_transformer(
        (
            make_pipeline(SimpleImputer(), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            make_column_selector(dtype_exclude="number"),
        ),
    )
    model = make_pipeline(columns, RidgeCV(np.geomspace(1e-3, 1e5, 100)))
    train, test = frame[roles == "train"], frame[roles == "test"]
    model.fit(train.drop(columns=target), train[target])
    return float(np.sqrt(np.mean((model.predict(test.drop(columns=target)) - test[target]) ** 2)))


def compare(name: str, frame: pd.DataFrame, target: str) -> float:
    ratios, seconds, choices = [], [], []
    for seed in range(SPLITS):
        start = time.perf_counter()
        result = fit(frame, target, split={"seed": seed})
        seconds.append(time.perf_counter() - start)
        best = result.metrics["best"]
        ratios.append(best["test"]["rmse"] / baseline_rmse(frame, target, result.roles))
        choices.append(f"{best['family']} {best['degree']}")
    ratio = float(np.exp(np.mean(np.log(ratios))))
    chosen = ", ".join(sorted(set(choices))).replace("_", " ")
    print(f"| {name} | {ratio:.3f} | {max(ratios):.3f} | {max(seconds):.1f} s | {chosen} |")
    return ratio


def main(folder: Path) -> None:
    print("| Table | RMSE ratio | Worst split | Slowest fit | Family and degree chosen |")
    print("|---|---|---|---|---|")
    ratios = [
        compare(name, pd.read_csv(folder / file, sep=separator).drop(columns=unused), target)
        for name, (file, separator, target, unused) in TABLES.items()
    ]
    print(f"\nGeometric mean {np.exp(np.mean(np.log(ratios))):.3f}, worst table {max(ratios):.3f}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
