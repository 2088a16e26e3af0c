"""A polynomial of degree 1 is the same model, whether it comes from factors or sums by level."""

import numpy as np
import pandas as pd
import pytest

from ridgeway.api import fit
from ridgeway.model import summariser
from ridgeway.steps import transform
from tests.support import assert_same_metrics


@pytest.mark.parametrize("split", [{"fold_seeds": [0, 1]}, {"folds": None}])
def test_sums_by_level_give_what_factors_give(monkeypatch, split):
    random = np.random.default_rng(0)
    codes, x = random.zipf(1.3, (3, 500)) % 12, random.normal(50, 9, 500)
    frame = pd.DataFrame({f"c{n}": [f"L{code}" for code in own] for n, own in enumerate(codes)})
    frame["nested"] = [f"N{code // 3}" for code in codes[0]]
    frame["x"], frame["flat"] = np.where(np.arange(500) % 9, x, np.nan), 2.0
    frame["w"] = random.uniform(0.5, 3, 500)
    frame["y"] = 1e3 * (np.sin(codes).sum(axis=0) + x / 9 + random.normal(size=500))
    sections = {"transform": {"degrees": [1]}, "data": {"weight": "w"}, "split": split}
    sections["lasso"] = {"alphas": [3, 10, 30, 100], "l1_ratios": [0.999]}

    expected = fit(frame, "y", **sections)
    models = dict(expected.models)
    monkeypatch.setattr(transform, "_MANY_LEVELS", 10)
    monkeypatch.setattr(transform, "PolynomialFolds", None)
    monkeypatch.setattr(summariser, "_MOST_DENSE_LEVELS", 10)
    found = fit(frame, "y", **sections)
    for file in ("ridge_sweep", "select", "lasso"):
        assert_same_metrics(found.metrics[file], expected.metrics[file], 1e-4)
    for name, model in models.items():
        assert found.models[name].coef == pytest.approx(model.coef, abs=1e-4)
        assert found.models[name].scale == pytest.approx(model.scale)
        assert found.models[name].predict(frame) == pytest.approx(model.predict(frame), abs=1e-4)
