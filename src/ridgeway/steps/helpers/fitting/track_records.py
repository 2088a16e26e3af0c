"""Giving a model what `ridgeway score` will hold fresh rows against."""

from dataclasses import replace
from typing import Literal

import numpy as np

from ridgeway.model.fitted import Model
from ridgeway.model.track_record import PastError, TrackRecord, TrainingTable, marks_of
from ridgeway.numerics.uncertainty.intervals import error_interval
from ridgeway.steps.helpers.results import BlockErrors
from ridgeway.steps.helpers.row_records import RowCounts
from ridgeway.steps.helpers.sample import Sample

# JSON has no infinity.
_LARGEST = 1e300


def training_table(sample: Sample, row_counts: RowCounts, weight: str | None) -> TrainingTable:
    """Return what a model keeps of the table that `sample` was drawn from."""
    rows = row_counts.rows["train"] + row_counts.rows["validation"]
    return TrainingTable(
        weight, row_counts.time_column, rows, *marks_of(sample.rows, sample.target)
    )


def with_track_record(
    model: Model, table: TrainingTable, rows: Literal["test", "validation"], errors: BlockErrors
) -> Model:
    """Return the model with its RMSE on some held-out rows, and that score's interval."""
    squared, weights = errors.squared_errors, errors.weights
    interval = None
    if len(weights) > 1:
        low, high = error_interval(squared, weights)
        interval = min(low, _LARGEST) ** 0.5, min(high, _LARGEST) ** 0.5
    error = PastError(rows, float(np.sqrt(squared.sum() / weights.sum())), interval)
    return replace(model, track_record=TrackRecord(error, table))
