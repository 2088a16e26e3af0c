"""Tables and references that several tests share. Nothing here uses Ridgeway's arithmetic."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from ridgeway.api import fit
from ridgeway.settings.parse import as_text, parse_settings
from ridgeway.steps.helpers.run import Run
from ridgeway.steps.ingest import ingest_into_memory
from ridgeway.steps.remove_outliers import remove_outliers
from ridgeway.steps.split import split

ROOT = Path(__file__).parents[1]
BOSTON = ROOT / "data/raw/boston.csv"
HOSTILE = ["<script>alert(1)</script>", "=1+1", 'a"b', "$x$", "it's", "[red]*?", "価格"]

# Enough to exercise every step without the cost of the automatic grids.
QUICK = {
    "transform": {"degrees": [1]},
    "split": {"fold_seeds": [0]},
    "ridge": {"alphas": [0, 1, 10]},
    "lasso": {"alphas": [0.01, 0.1], "l1_ratios": [1]},
}


def quick_fit(table, target="y", features=None, **sections):
    merged = {name: QUICK.get(name, {}) | sections.get(name, {}) for name in QUICK | sections}
    return fit(table, target, features, **merged)


def numeric_table(rows=200, columns=3, seed=0, noise=0.5):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns)) + random.normal(size=(rows, 1)) / 2
    y = 5 + x @ np.linspace(2, -1, columns) + x[:, 0] ** 2 + noise * random.normal(size=rows)
    return pd.DataFrame(x, columns=[f"x{index}" for index in range(columns)]).assign(y=y)


def mixed_table(rows=240, seed=0):
    """Numbers with gaps, levels, numeric codes, a boolean and a date, with a positive target."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "area": random.uniform(40, 160, rows).round(1),
            "age": random.integers(0, 60, rows).astype(float),
            "town": random.choice(["Ash", "Bay", "Cove", "Dale"], rows),
            "zone": random.choice([10, 20, 35], rows),
            "garden": random.random(rows) < 0.4,
            "sold": pd.Timestamp("2021-01-01")
            + pd.to_timedelta(random.integers(0, 900, rows), "D"),
        }
    )
    effect = frame.town.map({"Ash": 0, "Bay": 40, "Cove": -20, "Dale": 15}) + 25 * (
        frame.zone == 20
    )
    frame["y"] = (
        100 + frame.area**2 / 80 - frame.age + effect + 10 * frame.garden
        + 12 * (frame.sold.dt.day_of_week > 4) + random.normal(0, 4, rows)
    ).round(2)  # fmt: skip
    frame.loc[::11, "age"] = np.nan
    frame.loc[::17, "town"] = None
    return frame


def settings_of(target="y", **sections):
    data = {"path": "-", "target": target} | sections.pop("data", {})
    return parse_settings(as_text({"data": data, **sections}), "the test")


def read(table, target="y", **data):
    """Return the typed table as a frame, its schema, and what the reader said."""
    typed, remarks = ingest_into_memory(table, settings_of(target, data=data))
    names = [column.name for column in typed.schema.columns]
    parts = [partition(names).to_pandas() for partition in typed.partitions]
    return pd.concat(parts, ignore_index=True), typed.schema, "\n".join(remarks)


def split_of(table, target="y", **sections):
    return run_to_split(table, target, **sections).split


def run_to_split(table, target="y", **sections):
    run = Run(settings_of(target, **sections))
    run.table, _ = ingest_into_memory(table, run.settings)
    remove_outliers(run)
    split(run)
    return run


def reference_ridge(degree, alpha):
    expand = PolynomialFeatures(degree, include_bias=False)
    return make_pipeline(StandardScaler(), expand, Ridge(alpha, solver="svd"))


def optimality_gap(x, y, coef, intercept, alpha, l1_ratio):
    """Return the worst violation of the elastic net's conditions, as a share of the L1 penalty."""
    residuals = y - intercept - x @ coef
    correlation = (x - x.mean(axis=0)).T @ residuals / len(y) - alpha * (1 - l1_ratio) * coef
    l1 = alpha * l1_ratio
    off = np.where(coef != 0, np.abs(correlation - l1 * np.sign(coef)), np.abs(correlation) - l1)
    return max(off.max(), abs(residuals.mean())) / l1


def steered_gap(x, errors, coef, l1, l2, signs):
    """Return the worst violation of the conditions with a penalty and a sign limit on each term."""
    assert (coef * signs >= 0).all()
    correlation = x.T @ errors / len(errors) - l2 * coef
    pull = np.where(signs != 0, correlation * signs, np.abs(correlation))
    off = np.where(coef != 0, np.abs(correlation - l1 * np.sign(coef)), pull - l1)
    return max(off.max(), abs(errors.mean()))


def terms_of(model, frame):
    """Return the model's standardised terms for an unclipped, all-numeric frame."""
    scaled = (frame[list(model.encoding.inputs)].to_numpy() - model.mean) / model.scale
    return PolynomialFeatures(model.degree, include_bias=False).fit_transform(scaled)


def scored(result):
    """Return the models that the test rows scored, and so never taught."""
    return {name: result.models[name] for name in result.models if name != "final"}


def findings(result):
    return {finding.kind: finding.text for finding in result.findings}


def leaves(value, place=""):
    """Return the scalars in nested metrics, by their place."""
    if isinstance(value, dict | list):
        pairs = value.items() if isinstance(value, dict) else enumerate(value)
        return {k: v for key, item in pairs for k, v in leaves(item, f"{place}/{key}").items()}
    return {place: value}


def assert_same_metrics(found, expected, tolerance):
    def within(value):
        return value if isinstance(value, str) else pytest.approx(value, rel=tolerance)

    assert leaves(found) == {place: within(value) for place, value in leaves(expected).items()}
