"""A model's errors on a fresh table, and a verdict against its earlier score. The rows stream."""

from typing import Any

import numpy as np
import pyarrow as pa

from ridgeway.model.apply import open_for, read_for, rows_for
from ridgeway.model.drift import DriftCounter
from ridgeway.model.encoding import Rows
from ridgeway.model.fitted import Model
from ridgeway.model.track_record import PastError, TrackRecord, row_hashes
from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.moments import measure, pool
from ridgeway.numerics.uncertainty.intervals import BLOCKS, block_sums, error_interval, verdict
from ridgeway.runtime.errors import UserError, quoted
from ridgeway.settings.data import Reading
from ridgeway.table.arrow import numbers
from ridgeway.table.sources.formats import TableLike

_LEVEL = 0.9
# Neighbouring rows often share a day or an ID, so a block is a long run of them.
_MOST_BLOCKS = 32
_LEAST_ROWS = 5
# The share of the marks that shows the training table, and of a table's rows that spoils a score.
_ALL_MARKS, _MOST_SEEN = 0.9, 0.1


def score_table(model: Model, table: TableLike, given: Reading) -> dict[str, Any]:
    """Return the keys of score.json, which docs/how-to/retraining.md describes."""
    if model.track_record is None or not model.has_profile:
        raise UserError(
            "This model's file holds no earlier score and no profile of its training rows.\n"
            "Fit it again with this Ridgeway, by `dvc repro` or `fit`."
        )
    past = model.track_record
    outcomes = [model.target, *filter(None, [past.table.weight_column])]
    source, reading = open_for(model.encoding, model.reading, table, given, outcomes)
    # As in training, and unlike a table to copy out, a line of totals is not a row.
    source.keeps_rows = False
    present = [name for name in outcomes if name in source.names]
    scorer = _Scorer(model, past, present, source.label)
    read_for(model.encoding, model.reading, source, reading, scorer, present)
    return scorer.results() | {"skipped_lines": sum(source.skipped.values())}


class _Scorer:
    def __init__(self, model: Model, past: TrackRecord, outcomes: list[str], label: str) -> None:
        self._model, self._outcomes, self._label = model, outcomes, label
        self._error, self._past = past.error, past.table
        self.restart()

    def restart(self) -> None:
        self._drift = DriftCounter(self._model)
        self._target = measure(np.empty((1, 0)))
        self._is_mark_found = np.zeros(len(self._past.marks), dtype=bool)
        # For each block: its weight, and its squared, absolute and signed errors, and cover.
        self._sums = np.zeros((5, BLOCKS))
        self._read, self._weighed, self._scored, self._block_rows = 0, 0, 0, 1

    def write(self, raw: pa.RecordBatch, typed: pa.RecordBatch) -> None:
        rows = rows_for(self._model.encoding, typed)
        if rows is None or any(typed[name].type == pa.string() for name in self._outcomes):
            return  # The scan will name the cell at fault.
        columns = dict(zip(self._outcomes, numbers(typed, self._outcomes), strict=True))
        target = columns.get(self._model.target, np.full(len(rows), np.nan))
        weights = np.nan_to_num(columns.get(self._past.weight_column or "", np.ones(len(rows))))
        for place in np.flatnonzero(weights < 0)[:1]:
            raise UserError(
                f"{self._label}, data row {self._read + place + 1}: "
                f"{quoted(self._past.weight_column)} is {weights[place]:g}, but a weight cannot be "
                "negative.\nCorrect the cell."
            )
        self._read += len(rows)
        self._weighed += int(np.count_nonzero(weights))
        self._drift.add(rows, weights)
        if len(kept := np.flatnonzero((weights > 0) & ~np.isnan(target))):
            self._add_errors(rows.take(kept), target[kept], weights[kept])

    def _add_errors(self, rows: Rows, target: Vector, weights: Vector) -> None:
        first, self._scored = self._scored, self._scored + len(target)
        while self._scored > _MOST_BLOCKS * self._block_rows:
            self._block_rows *= 2
            pairs = self._sums[:, ::2] + self._sums[:, 1::2]
            self._sums = np.hstack([pairs, np.zeros_like(pairs)])
        blocks = np.arange(first, self._scored) // self._block_rows
        found = self._model.predict_intervals(rows, min(_LEVEL, self._model.highest_level))
        errors = (found.prediction - target).clip(-1e120, 1e120)
        is_covered = (found.lower <= target) & (target <= found.upper)
        summed = 1, errors**2, np.abs(errors), errors, is_covered
        self._sums += [block_sums(blocks, weights * own) for own in summed]
        self._target = pool([self._target, measure(target[None], weights)])
        self._is_mark_found |= np.isin(self._past.marks, row_hashes(rows, target))

    def results(self) -> dict[str, Any]:
        past = self._past
        if not self._weighed:
            raise UserError(
                f"{self._label} has no row whose {quoted(past.weight_column)} is above 0.\n"
                "Fill in that column, or take it out to weigh all rows alike."
            )
        drifts = self._drift.drifts(self._weighed, past.rows)
        # Fresh rows are meant to be later.
        drifts.pop(past.time_column or "", None)
        ranked = sorted(drifts, key=lambda name: -drifts[name].distance)
        return {
            "rows": self._scored or self._weighed,
            "rows_left_out": self._read - (self._scored or self._weighed),
            **(self._errors() if self._scored else {}),
            "drift": {name: round(drifts[name].distance, 4) for name in ranked},
            "drifted": [name for name in ranked if drifts[name].is_notable],
        }

    def _errors(self) -> dict[str, Any]:
        past, blocks = self._past, self._sums[:, self._sums[0] > 0]
        mean_square, mae, bias, coverage = (blocks[1:].sum(axis=1) / blocks[0].sum()).tolist()
        size = float(np.hypot(self._target.mean[0], self._target.deviation[0]))
        variance = float(self._target.deviation[0] ** 2)
        found = float(self._is_mark_found.mean())
        is_seen = found >= _ALL_MARKS or (
            past.rows_differ and found * past.rows > _MOST_SEEN * self._scored
        )
        said = "cannot tell"
        if self._scored >= _LEAST_ROWS and not is_seen:
            low, high = error_interval(blocks[1], blocks[0])
            said = _verdict(
                mean_square**0.5, (low**0.5, high**0.5), self._error, 1e-10 * size + 1e-300
            )
        return {
            "rmse": mean_square**0.5,
            "mae": mae,
            **({"r2": 1 - mean_square / variance} if variance else {}),
            "bias": bias,
            "coverage_90": coverage,
            "verdict": said,
            f"{self._error.rows}_rmse": self._error.rmse,
            "has_training_rows": is_seen,
        }


def _verdict(rmse: float, interval: tuple[float, float], past: PastError, rounding: float) -> str:
    """Judge the log of the ratio of two RMSEs. Their rows differ, so the arms add in quadrature."""
    if past.interval is None:
        return "cannot tell"
    now, now_low, now_high, then, then_low, then_high = np.log(
        np.array([rmse, *interval, past.rmse, *past.interval]) + rounding
    )
    low = now - then - np.hypot(now - now_low, then_high - then)
    high = now - then + np.hypot(now_high - now, then - then_low)
    return verdict(low, high, rounding=0.01)
