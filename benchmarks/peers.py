"""Ridgeway's defaults and their peers. Each takes training rows and new ones, and predicts those.

LightGBM and interpret come with the extra `bench`.
"""

from functools import partial

import numpy as np
import pandas as pd


def ridgeway(x: pd.DataFrame, y: np.ndarray, new: pd.DataFrame, **sections) -> np.ndarray:
    """`api.fit` needs test rows. It gets the new ones, with made-up targets."""
    from ridgeway.api import fit

    made_up = np.random.default_rng(0).choice(y, len(new))
    parts = x.assign(_target=y, _role="train"), new.assign(_target=made_up, _role="test")
    split = {"method": "column", "column": "_role", "test_value": "test"}
    result = fit(pd.concat(parts, ignore_index=True), "_target", split=split, **sections)
    return result.models["best"].predict(new)


def _one_hot(x: pd.DataFrame, *, sparse: bool):
    from sklearn.compose import ColumnTransformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    numeric = list(x.select_dtypes("number"))
    return ColumnTransformer(
        [("numbers", make_pipeline(SimpleImputer(), StandardScaler()), numeric)],
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=sparse),
        sparse_threshold=float(sparse),
    ).fit(x)


def straight_ridge(x: pd.DataFrame, y: np.ndarray, new: pd.DataFrame) -> np.ndarray:
    """A careful degree-1 ridge, which errors are measured against."""
    from sklearn.linear_model import RidgeCV

    terms = _one_hot(x, sparse=False)
    model = RidgeCV(np.geomspace(1e-3, 1e5, 40)).fit(terms.transform(x), y)
    return model.predict(terms.transform(new))


def sparse_ridge(x: pd.DataFrame, y: np.ndarray, new: pd.DataFrame) -> np.ndarray:
    """One-hot ridge on a sparse matrix, chosen from 100 alphas by five folds on two cores."""
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import GridSearchCV

    terms, grid = _one_hot(x, sparse=True), {"alpha": np.geomspace(1e-2, 1e4, 100)}
    search = GridSearchCV(Ridge(), grid, scoring="neg_mean_squared_error", n_jobs=2)
    return search.fit(terms.transform(x), y).predict(terms.transform(new))


def lightgbm(x: pd.DataFrame, y: np.ndarray, new: pd.DataFrame) -> np.ndarray:
    """The mean of five folds' models, stopped early."""
    import lightgbm

    rows = pd.concat([x, new], ignore_index=True)
    rows.columns = [f"column_{place}" for place in range(rows.shape[1])]
    for name in rows.select_dtypes(exclude="number"):
        rows[name] = rows[name].astype("category")
    settings = {
        "objective": "l2",
        "learning_rate": 0.05,
        "min_data_in_leaf": 20 if len(y) > 2_000 else 5,
        "feature_fraction": 0.8,
        "bagging_fraction": 0.8,
        "bagging_freq": 1,
        "seed": 0,
        "verbose": -1,
    }
    models = lightgbm.cv(
        settings,
        lightgbm.Dataset(rows[: len(x)], y),
        num_boost_round=3_000,
        stratified=False,
        callbacks=[lightgbm.early_stopping(50, verbose=False)],
        return_cvbooster=True,
    )["cvbooster"]
    return np.mean(models.predict(rows[len(x) :], num_iteration=models.best_iteration), axis=0)


def ebm(x: pd.DataFrame, y: np.ndarray, new: pd.DataFrame) -> np.ndarray:
    """interpret's ExplainableBoostingRegressor with its defaults, but on every core."""
    from interpret.glassbox import ExplainableBoostingRegressor

    return ExplainableBoostingRegressor(n_jobs=-1).fit(x, y).predict(new)


SIDES = {
    "Ridgeway": ridgeway,
    "Ridgeway, `degrees: [1]`": partial(ridgeway, transform={"degrees": [1]}),
    "LightGBM": lightgbm,
    "EBM": ebm,
    "sparse Ridge": sparse_ridge,
}
