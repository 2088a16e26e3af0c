"""Whether the parts of a model that was read from a file fit together."""

import re
from collections.abc import Sequence
from math import prod

import numpy as np
from msgspec import ValidationError

from ridgeway.model.encoding import CALENDAR, MISSING_LEVEL, Encoding
from ridgeway.model.fitted import Model
from ridgeway.model.terms.axis import Axis
from ridgeway.numerics.polynomial import term_count
from ridgeway.numerics.uncertainty.intervals import LEVELS
from ridgeway.runtime import limits

_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")
# Far more than any fit makes. It keeps a damaged table from taking all the memory.
_MOST_CELLS = 10_000_000


def validate(model: Model) -> None:
    """Raise msgspec.ValidationError, naming a key, unless the model is whole."""
    _check_encoding(model.encoding)
    _check_effects(model)
    _check_terms(model)
    _check_limits(model)
    _check_intervals(model)
    if model.has_profile:
        _check_profile(model)


def _require(holds: object, key: str) -> None:
    if not holds:
        raise ValidationError(f"`{key}` does not fit the rest")


def _are_places(places: Sequence[int], size: int) -> bool:
    """Tell whether these are distinct positions in a list of this size."""
    return len(set(places)) == len(places) and all(0 <= place < size for place in places)


def _check_encoding(encoding: Encoding) -> None:
    inputs, dates = set(encoding.inputs), set(encoding.dates)
    _require(len(inputs) == len(encoding.inputs) and encoding.columns, "inputs")
    _require(_are_places(encoding.flagged, len(inputs)), "flagged")
    _require(dates <= inputs, "dates")
    _require(set(encoding.booleans) <= set(encoding.columns), "booleans")
    for kind in encoding.categories:
        sizes = ((len(kind.levels),), (len(kind.levels) + 1,))
        _require(kind.levels and kind.shares.shape in sizes, "shares")
        _require((kind.shares >= 0).all() and abs(kind.shares.sum() - 1) < 1e-6, "shares")
        is_date = kind.part in CALENDAR and kind.column in dates
        _require(is_date or (not kind.part and kind.column not in inputs), "part")
        _require(len(set(kind.levels)) == len(kind.levels), "levels")
        known = set(kind.levels) - {MISSING_LEVEL}
        _require(not kind.part or known <= set(CALENDAR[kind.part]), "levels")
        _require(not kind.has_numeric_levels or all(map(_NUMBER.fullmatch, known)), "levels")
    for key in ("fill", "low", "high", "clip_low", "clip_high"):
        values = getattr(encoding, key)
        _require(values is None or values.shape == (len(inputs),), key)
    _require((encoding.clip_low is None) == (encoding.clip_high is None), "clip_low")
    if encoding.clip_low is not None and encoding.clip_high is not None:
        _require((encoding.clip_low <= encoding.clip_high).all(), "clip_low")


def _check_effects(model: Model) -> None:
    effects = model.effect_terms
    for effect in effects:
        for axis in effect.axes:
            _check_axis(axis, model.encoding)
    for table in (*effects.curves, *effects.interactions):
        cells = prod(axis.size for axis in table.axes)
        _require(1 <= len(table.axes) <= 3 and cells <= _MOST_CELLS, "axes")
        _require(table.cells and _are_places(table.cells, cells), "cells")
    for products in effects.products:
        _require(all(axis.size == 1 for axis in products.axes), "axes")
        pairs, count = products.pairs, len(products.axes)
        _require(pairs and len(set(pairs)) == len(pairs), "pairs")
        _require(all(0 <= one < other < count for one, other in pairs), "pairs")


def _check_axis(axis: Axis, encoding: Encoding) -> None:
    _require(axis.knots.ndim == axis.centre.ndim == 1 and axis.size, "centre")
    if axis.is_numeric:
        _require(0 <= axis.index < len(encoding.inputs), "index")
        _require(4 <= len(axis.knots) ** 2 <= _MOST_CELLS, "knots")
        _require(len(axis.roughness) == axis.size, "knots")
        _require((axis.knots[1:] > axis.knots[:-1]).all(), "knots")
        return
    _require(0 <= axis.index < len(encoding.categories), "index")
    category = encoding.categories[axis.index]
    _require(axis.level_count == len(category.levels), "level_count")
    _require(axis.form in ("cosines", "hats"), "form")
    _require(len(axis.levels) + (axis.form == "hats") == axis.size, "levels")
    _require(_are_places(axis.levels, axis.level_count), "levels")


def _check_terms(model: Model) -> None:
    inputs = len(model.encoding.inputs)
    _require(1 <= model.degree <= limits.DEGREE, "degree")
    _require(model.mean.shape == (inputs,), "mean")
    _require(model.scale.shape == (inputs,) and (model.scale > 0).all(), "scale")
    plain = term_count(inputs, model.degree) + len(model.encoding.indicator_columns)
    _require(model.coef.shape == (plain + model.effect_terms.size,), "coef")
    _require(not model.original_units or model.original_units.coef.shape == (plain,), "coef")
    _require(model.prior_deviations.shape in ((0,), model.coef.shape), "prior_deviations")
    _require(model.blend is None or 0 <= model.blend <= 1, "blend")
    _require(model.terms == model.design.names(), "terms")


def _check_limits(model: Model) -> None:
    _require(model.log_target == (model.target_scale == "log"), "target_scale")
    _require(model.smearing > 0, "smearing")
    bounds, time = model.limits.bounds, model.limits.time
    _require(not bounds or bounds[0] <= bounds[1], "bounds")
    _require(not time or 0 <= time[0] < len(model.encoding.inputs), "time")


def _check_intervals(model: Model) -> None:
    widths = model.interval_widths
    _require(widths.ndim == 1 and 0 < len(widths) <= len(LEVELS), "interval_widths")
    _require((np.diff(widths, prepend=0) >= 0).all(), "interval_widths")
    _require(not model.row_intervals or model.row_intervals.fits(model.encoding), "row_intervals")


def _check_profile(model: Model) -> None:
    encoding, columns = model.encoding, model.profile.columns
    _require([own.column for own in columns] == encoding.columns, "profile")
    levels = {kind.column: len(kind.levels) for kind in encoding.categories if not kind.part}
    for own in columns:
        _require(len(own.predictions) == levels.get(own.column, len(own.values)), "profile")
        _require(len(own.shares_up_to) == len(own.values) and own.importance >= 0, "profile")
        _require(list(own.values) == sorted(own.values), "profile")
