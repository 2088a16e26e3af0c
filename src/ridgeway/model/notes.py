"""The `note` beside each prediction: where the model had to guess or to stretch."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ridgeway.model.encoding import UNSEEN, Encoding, Rows
from ridgeway.model.evaluate import Evaluator
from ridgeway.model.expression import Expression
from ridgeway.model.schema import ModelRecord
from ridgeway.numerics.arrays import Indices, Mask, Vector

# What happened, the names that it can happen to, and where it did: shape (names, rows).
# What happens to a whole row has no names.
_Event = tuple[str, Sequence[str], Mask]

_ABOVE_UPPER = (
    "above the interval: the prediction is a mean and a few large values lift it over most others"
)


def notes_for(
    model: ModelRecord, expression: Expression, rows: Rows, prediction: Vector, upper: Vector
) -> pa.Array:
    """Return a note for each row. It starts with our words, so it can never be a formula."""
    events = _input_events(model, rows) + _held(expression, model.encoding, rows, prediction)
    if expression.target_scale != "identity":
        events.append((_ABOVE_UPPER, (), (prediction > upper * (1 + 1e-9))[None]))
    flags = np.concatenate([happened for _, _, happened in events])
    noted = np.flatnonzero(flags.any(axis=0))
    # Rows mostly share a few patterns of flags, and each pattern is put into words once.
    packed = np.ascontiguousarray(np.packbits(flags[:, noted], axis=0).T)
    _, first, patterns = np.unique(packed.view(f"V{packed.shape[1]}"), True, True)
    texts = [
        ". ".join(
            f"{what}: {_named(names, found)}" if names else what
            for what, names, happened in events
            if len(found := np.flatnonzero(happened[:, row]))
        )
        for row in noted[first]
    ]
    positions = np.zeros(len(rows), dtype=np.int64)
    positions[noted] = 1 + patterns.ravel()
    return pa.array(["", *texts]).take(positions)


def _input_events(model: ModelRecord, rows: Rows) -> list[_Event]:
    encoding, values = model.encoding, rows.numbers
    is_unseen = rows.codes == UNSEEN
    for unseen, category in zip(is_unseen, encoding.categories, strict=True):
        if category.part:
            index = encoding.inputs.index(category.column)
            # A blank date has its own note, and later rows are what a time split's model is for.
            unseen &= ~np.isnan(values[index])
            if model.limits.time and model.limits.time[0] == index:
                unseen &= values[index] <= model.limits.time[1]
    is_pooled = np.array([own.is_pooled for own in encoding.categories], dtype=bool)[:, None]
    levelled = [own.name for own in encoding.categories]
    is_coded = np.zeros(values.shape, dtype=bool)
    for index, own in rows.coded_gaps.items():
        is_coded[index] = own

    def beyond(low: Vector, high: Vector) -> Mask:
        if model.limits.time:
            high = np.where(np.arange(len(high)) == model.limits.time[0], np.inf, high)
        return (values < low[:, None]) | (values > high[:, None])

    events: list[_Event] = [
        ("unseen level", levelled, is_unseen & ~is_pooled),
        ("rare or unseen level", levelled, is_unseen & is_pooled),
        ("filled", encoding.inputs, np.isnan(values) & ~is_coded),
        ("missing code taken as a gap", encoding.inputs, is_coded),
        ("outside the training range", encoding.inputs, beyond(encoding.low, encoding.high)),
    ]
    if limits := encoding.clip_limits(model.degree):
        events.append(("clipped", encoding.inputs, beyond(*limits)))
    return events


def _held(
    expression: Expression, encoding: Encoding, rows: Rows, prediction: Vector
) -> list[_Event]:
    """Find the predictions that a limit set, by working out what each limit would give."""
    if expression.floor is None and not expression.bounds:
        return []
    evaluator = Evaluator(encoding, rows)
    trend = evaluator.part(expression.trend) if expression.trend else np.zeros(len(rows))

    def is_at(equation: float) -> Mask:
        limit = evaluator.in_target_units(expression, equation + trend, expression.smearing)
        return np.asarray(np.abs(prediction - limit) <= 1e-14 * np.abs(limit))[None]

    events: list[_Event] = []
    at_floor = np.zeros((1, len(rows)), dtype=bool)
    if expression.floor is not None:
        at_floor = is_at(-np.inf)
        events.append((f"held at the floor of {expression.floor:g}", (), at_floor))
    if expression.bounds:
        low, high = expression.bounds
        events.append(("held at the model's lower bound", (), is_at(low) & ~at_floor))
        events.append(("held at the model's upper bound", (), is_at(high) & ~at_floor))
    return events


def _named(names: Sequence[str], found: Indices) -> str:
    # No commas or semicolons, so that a CSV file needs no quotes for our sake.
    more = f" and {len(found) - 5} more" if len(found) > 5 else ""
    return " & ".join(names[index] for index in found[:5]) + more
