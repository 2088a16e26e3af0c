"""A model's predictions and explanations as pandas objects."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ridgeway.model.encoding import Category, Encoding
from ridgeway.model.profile import ColumnProfile, Profile

BASELINE = "(baseline)"
_MILLISECONDS_A_DAY = 86_400_000


def importance_series(profile: Profile) -> "pd.Series[float]":
    """Return each column's importance, largest first."""
    ranked = profile.ranked
    index = pd.Index([own.column for own in ranked], name="column")
    return pd.Series([own.importance for own in ranked], index, name="importance")


def effects_frame(profile: Profile, encoding: Encoding) -> pd.DataFrame:
    """Return every column's effect, the most important first, with values as a table has them."""
    categories = {own.column: own for own in encoding.categories if not own.part}
    columns: list[str] = []
    values, predictions = [], []
    for own in profile.ranked:
        values += _values(own, categories.get(own.column), encoding)
        predictions += list(own.predictions)
        if own.missing_prediction is not None:
            values.append(None)
            predictions.append(own.missing_prediction)
        columns += [own.column] * (len(values) - len(columns))
    is_numeric = not (categories or encoding.dates or encoding.booleans)
    cells = pd.Series(values, dtype=float if is_numeric else object)
    return pd.DataFrame({"column": columns, "value": cells, "prediction": predictions})


def on_index_of(table: object, values: Any, names: Sequence[str]) -> pd.DataFrame:
    """Return a frame with the table's index if it has one, and otherwise with rows from 0."""
    index = table.index if isinstance(table, pd.DataFrame) else None
    return pd.DataFrame(values, index, list(names), copy=False)


def _values(own: ColumnProfile, category: Category | None, encoding: Encoding) -> list[Any]:
    values: list[Any] = list(own.values)
    if category:
        read = float if category.has_numeric_levels else str
        values = [read(level) if level else None for level in category.levels]
    if own.column in encoding.dates:
        ticks = np.round(np.array(values) * _MILLISECONDS_A_DAY).astype(np.int64)
        return list(pd.DatetimeIndex(ticks.astype("datetime64[ms]")).as_unit("us"))
    if own.column in encoding.booleans:
        return [bool(value) if value in (0, 1) else value for value in values]
    return values
