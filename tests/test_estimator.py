import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from ridgeway.api import UserError
from ridgeway.estimator import RidgewayRegressor
from tests.support import mixed_table, numeric_table

QUICK = {"split": {"fold_seeds": [0]}, "lasso": {"l1_ratios": []}}
NUMBERS, MIXED = numeric_table(), mixed_table()
X, Y = NUMBERS.drop(columns="y"), NUMBERS.y

_IN_OTHER_FOLDS = (
    "A weighted row stays in one fold, while its copies fall in several, so validation may choose "
    "another model. With the choice fixed the fits are equal, as tested below."
)
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": _IN_OTHER_FOLDS,
    "check_sample_weight_equivalence_on_sparse_data": _IN_OTHER_FOLDS,
}


@parametrize_with_checks(
    [RidgewayRegressor(folds=2, settings=QUICK)],
    expected_failed_checks=lambda _: EXPECTED_FAILURES,
    xfail_strict=True,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def fixed_ridge(alpha):
    settings = QUICK | {"ridge": {"alphas": [alpha]}}
    return RidgewayRegressor(family="ridge", degrees=[1], settings=settings)


def test_every_row_is_fitted_with_its_weight():
    weights = np.arange(len(X)) % 4
    repeated = NUMBERS.loc[NUMBERS.index.repeat(weights)]
    reference = make_pipeline(StandardScaler(), Ridge(30)).fit(repeated[list(X)], repeated.y)
    regressor = fixed_ridge(30)
    found = regressor.fit(X, Y, sample_weight=weights).predict(X)
    assert found == pytest.approx(reference.predict(X), rel=1e-9)
    assert found != pytest.approx(regressor.fit(X, Y).predict(X), rel=1e-3)


def test_the_defaults_find_a_curve_in_a_frame_of_text_dates_and_gaps():
    frame = MIXED.drop(columns="y")
    regressor = RidgewayRegressor().fit(frame, MIXED.y)
    fresh = mixed_table(seed=1)
    assert regressor.score(fresh[list(frame)], fresh.y) > 0.97
    assert regressor.model_.training_weight == len(frame) and regressor.model_.target == "y"
    assert list(regressor.feature_names_in_) == list(frame)
    assert frame.columns[regressor.feature_importances_.argmax()] == "area"
    assert regressor.model_.explain(frame).sum(axis=1).tolist() == pytest.approx(
        regressor.predict(frame)
    )
    with pytest.raises(ValueError, match="feature names"):
        regressor.predict(frame.rename(columns={"age": "years"}))


def test_a_grid_search_through_a_pipeline_prefers_the_curve():
    pipeline = make_pipeline(StandardScaler(), RidgewayRegressor(interactions=[], settings=QUICK))
    search = GridSearchCV(pipeline, {"ridgewayregressor__curves": [[], [0]]}, cv=2).fit(X, Y)
    assert search.best_params_ == {"ridgewayregressor__curves": [0]}
    scores = cross_val_score(clone(search.best_estimator_), X, Y, cv=2)
    assert scores.mean() == pytest.approx(search.best_score_) and scores.min() > 0.85


def test_sparse_indicators_and_arrow_tables():
    encode = make_column_transformer((OneHotEncoder(), ["town", "zone"]), sparse_threshold=1)
    frame = MIXED[["town", "zone"]].fillna("none")
    target = frame.town.str.len() + frame.zone
    assert make_pipeline(encode, fixed_ridge(1e-6)).fit(frame, target).score(frame, target) > 0.999
    table = pa.table(X)
    assert fixed_ridge(1).fit(table, Y).predict(table) == pytest.approx(
        fixed_ridge(1).fit(X, Y).predict(X)
    )


def test_dated_rows_are_validated_forwards_and_the_latest_are_fitted():
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=200), "x": X.x0})
    regressor = RidgewayRegressor(settings=QUICK).fit(frame, np.arange(200) + X.x1)
    assert regressor.model_.limits.time and regressor.model_.training_weight == 200
    later = frame[-1:].assign(day=frame.day.max() + pd.Timedelta(days=100))
    assert regressor.predict(later) == pytest.approx([299], abs=3)


def test_an_id_is_named_when_left_out_but_an_array_keeps_every_column():
    frame = X.assign(target=Y * 0 + X.x0**2, order_id=np.arange(len(X)))
    with pytest.warns(UserWarning, match="Left out 'order_id'"):
        regressor = fixed_ridge(1).fit(frame, Y.to_numpy())
    assert list(regressor.left_out_) == ["order_id"] and regressor.feature_importances_[-1] == 0
    assert "target" in regressor.model_.encoding.inputs
    assert len(fixed_ridge(1).fit(frame.to_numpy(), Y).model_.encoding.inputs) == 5


def test_noise_gets_its_finding():
    noise = np.random.default_rng(5).normal(size=len(X))
    assert "no_better_than_mean" in {own.kind for own in fixed_ridge(1).fit(X, noise).findings_}


def test_bad_settings_are_messages():
    with pytest.raises(UserError, match=r"select\.family"):
        RidgewayRegressor(family="forest").fit(X, Y)
    with pytest.raises(UserError, match="holds no test rows back"):
        RidgewayRegressor(settings={"split": {"test_size": 0.2}}).fit(X, Y)
