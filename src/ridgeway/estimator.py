"""Ridgeway as a scikit-learn regressor."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from ridgeway.api import fit_without_test_rows
from ridgeway.numerics.arrays import Vector
from ridgeway.runtime.errors import UserError, listed, quoted
from ridgeway.table.names import fold

# The key of params.yaml behind each argument.
_KEYS = {
    "family": ("select", "family"),
    "max_columns": ("select", "max_columns"),
    "degrees": ("transform", "degrees"),
    "target_scale": ("transform", "target"),
    "curves": ("effects", "curves"),
    "interactions": ("effects", "interactions"),
    "increasing": ("effects", "increasing"),
    "decreasing": ("effects", "decreasing"),
    "categorical": ("data", "categorical"),
    "folds": ("split", "folds"),
}
# A column's name, or an array's column by its position.
_Column = str | int


class RidgewayRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Chooses a model by validation folds, and fits it to every row given. None is held back.

    Each argument is the key of params.yaml with that name (`target_scale` is `transform.target`),
    and None leaves the key's default. `settings` holds any other keys, by section, as in
    `{"ridge": {"alphas": [1, 10]}}`. A frame may have text, dates and gaps; an array is numbers.

    After `fit`: `model_` is the `Model`, with its explanations and intervals; `findings_` has what
    to know before trusting it; `left_out_` has each unused column of a frame, with the reason.
    """

    def __init__(
        self,
        *,
        family: str | None = None,
        max_columns: int | None = None,
        degrees: Sequence[int] | Literal["auto"] | None = None,
        target_scale: str | None = None,
        curves: Sequence[_Column] | Literal["auto"] | None = None,
        interactions: Sequence[Sequence[_Column]] | Literal["auto"] | None = None,
        increasing: Sequence[_Column] | None = None,
        decreasing: Sequence[_Column] | None = None,
        categorical: Sequence[_Column] | None = None,
        folds: int | None = None,
        settings: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        self.family, self.max_columns = family, max_columns
        self.degrees, self.target_scale = degrees, target_scale
        self.curves, self.interactions = curves, interactions
        self.increasing, self.decreasing = increasing, decreasing
        self.categorical, self.folds, self.settings = categorical, folds, settings

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model. A weight of 2 counts as the row twice, in the same fold."""
        self.__dict__.pop("model_", None)
        if y is None:
            raise UserError("RidgewayRegressor requires y to be passed, but the target y is None.")
        frame, sections = self._frame(X, reset=True), self._sections()
        data = sections.setdefault("data", {})
        if not _is_frame(X):  # An array has no names to tell an ID by, so every column counts.
            data.setdefault("features", list(frame))
        name = getattr(y, "name", None)
        target = _add(frame, name if isinstance(name, str) and name.strip() else "target", y)
        if sample_weight is not None:
            if np.ndim(weights := np.asarray(sample_weight)) == 0:
                weights = np.full(len(frame), weights)
            data["weight"] = _add(frame, "sample_weight", check_array(weights, ensure_2d=False))
            if not weights.any():
                raise UserError("Every sample weight is zero.\nGive some rows a weight above 0.")
        if (rows := len(frame) if sample_weight is None else np.count_nonzero(weights)) < 2:
            raise UserError(f"Got {rows} sample.\nValidation takes at least 2.")
        if rows < 5:
            sections.setdefault("split", {}).setdefault("folds", rows)
        model, self.findings_, self.left_out_ = fit_without_test_rows(frame, target, sections)
        if self.left_out_ and "features" not in data:
            why = listed([f"{quoted(name)} ({reason})" for name, reason in self.left_out_.items()])
            remedy = 'To use a column anyway, list all under settings={"data": {"features": ...}}.'
            warnings.warn(f"Left out {why}. {remedy}", stacklevel=2)
        self.model_ = model
        return self

    def predict(self, X: Any) -> Vector:
        """Return a prediction for each row, in the target's units."""
        check_is_fitted(self)
        return self.model_.predict(self._frame(X, reset=False))

    @property
    def feature_importances_(self) -> Vector:
        """Each column's mean absolute part of a prediction, in the order of X."""
        check_is_fitted(self)
        known = {fold(own.column): own.importance for own in self.model_.profile.columns}
        return np.array([known.get(fold(name), 0.0) for name in self._names])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        """Return X as a frame of its own, with the column names that it had in `fit`."""
        if _is_frame(X):
            validate_data(self, X, reset=reset, skip_check_array=True)
            frame = X if isinstance(X, pd.DataFrame) else pa.table(X).to_pandas()
        else:
            options = {"accept_sparse": "csr", "ensure_all_finite": "allow-nan"}
            array = validate_data(self, X, reset=reset, **options)
            frame = pd.DataFrame(array.toarray() if hasattr(array, "toarray") else array)
        if reset:
            self._names = [str(name) for name in frame.columns]
        return frame.set_axis(self._names, axis=1).reset_index(drop=True)

    def _sections(self) -> dict[str, dict[str, Any]]:
        sections = {name: dict(keys) for name, keys in (self.settings or {}).items()}
        for argument, (section, key) in _KEYS.items():
            if (value := getattr(self, argument)) is not None:
                sections.setdefault(section, {})[key] = value
        return sections


def _is_frame(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) or (
        hasattr(X, "__arrow_c_stream__") and hasattr(X, "columns")
    )


def _add(frame: pd.DataFrame, name: str, values: Any) -> str:
    """Add a column of finite numbers under a name that is free, and return the name."""
    values = check_array(column_or_1d(values, warn=True), ensure_2d=False, dtype=np.float64)
    check_consistent_length(frame, values)
    taken = {fold(own) for own in frame.columns}
    while fold(name) in taken:
        name += "_"
    frame[name] = values
    return name
