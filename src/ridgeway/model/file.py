"""Model files: JSON with a format version."""

import re
from dataclasses import fields
from pathlib import Path
from typing import Any

import msgspec

from ridgeway.model.encoding import CALENDAR, MISSING_LEVEL
from ridgeway.model.fitted import Model
from ridgeway.model.migrate import from_format_1
from ridgeway.model.profile import Profile
from ridgeway.model.schema import FORMAT, Family, ModelRecord
from ridgeway.numerics.intervals import LEVELS
from ridgeway.numerics.polynomial import term_count
from ridgeway.runtime import limits
from ridgeway.runtime.errors import UserError, quoted
from ridgeway.runtime.files import write_bytes
from ridgeway.runtime.records import from_json, record, to_json

_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")


class _Header(msgspec.Struct):
    format: Any
    fitted: bool = True


@record
class _Stored(ModelRecord):
    profile: Profile | None = None


def write_model(path: Path, model: Model) -> None:
    """Write the model, with its profile and without the rows behind that."""
    keys = {field.name: getattr(model, field.name) for field in fields(ModelRecord)}
    write_bytes(path, to_json(keys | {"profile": model.profile if model.has_profile else None}))


def write_unfitted(path: Path, family: Family) -> None:
    """Write the file of a family that the params do not ask for. DVC needs every output."""
    reason = "lasso.l1_ratios does not ask for this family"
    write_bytes(path, to_json({"format": FORMAT, "family": family, "fitted": False, "why": reason}))


def read_model(path: Path) -> Model:
    if not path.is_file():
        raise UserError(f"There is no model at {path}.\nRun `dvc repro`, or give a model's path.")
    content = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    try:
        header = from_json(content, _Header)
        if header.format not in (1, FORMAT):
            raise UserError(
                f"{path} has model format {quoted(header.format)}; this Ridgeway reads formats "
                f"1 to {FORMAT}.\nInstall the Ridgeway that wrote it, or a later one."
            )
        if not header.fitted:
            raise UserError(
                f"{path} holds no model: lasso.l1_ratios does not ask for that family.\n"
                "Add its ratio there and run `dvc repro`, or use another model."
            )
        stored = from_json(from_format_1(content) if header.format == 1 else content, _Stored)
        keys = {field.name: getattr(stored, field.name) for field in fields(ModelRecord)}
        model = Model(**keys, profile_source=stored.profile)
        _check(model)
    except (msgspec.DecodeError, UnicodeError, OverflowError, RecursionError) as error:
        raise UserError(
            f"{path} is damaged, or is not a Ridgeway model: {error}.\n"
            "Restore it, or make it again with `dvc repro`."
        ) from error
    return model


def _check(model: Model) -> None:
    """Raise unless the model's parts fit together."""
    encoding = model.encoding
    inputs = len(encoding.inputs)

    def require(holds: object, part: str) -> None:
        if not holds:
            raise msgspec.ValidationError(f"`{part}` does not fit the rest")

    require(1 <= model.degree <= limits.DEGREE, "degree")
    require(all(0 <= index < inputs for index in encoding.flagged), "flagged")
    require(set(encoding.dates) <= set(encoding.inputs), "dates")
    require(set(encoding.booleans) <= set(encoding.columns), "booleans")
    require(len(set(encoding.inputs)) == inputs and encoding.columns, "inputs")
    for kind in encoding.categories:
        sizes = ((len(kind.levels),), (len(kind.levels) + 1,))
        require(kind.levels and kind.shares.shape in sizes, "shares")
        is_date = kind.part in CALENDAR and kind.column in encoding.dates
        require(is_date or (not kind.part and kind.column not in encoding.inputs), "part")
        known = set(kind.levels) - {MISSING_LEVEL}
        require(not kind.part or known <= set(CALENDAR[kind.part]), "levels")
        require(not kind.has_numeric_levels or all(map(_NUMBER.fullmatch, known)), "levels")
    for part in ("fill", "low", "high", "clip_low", "clip_high", "mean", "scale"):
        values = getattr(model if part in ("mean", "scale") else encoding, part)
        require(values is None or values.shape == (inputs,), part)
    terms = term_count(inputs, model.degree) + len(encoding.indicator_columns)
    require(model.coef.shape == (terms + model.effect_terms.size,), "coef")
    require(not model.original_units or model.original_units.coef.shape == (terms,), "coef")
    require(model.terms == model.design.names(), "terms")
    require((model.scale > 0).all() and model.smearing > 0, "scale")
    widths = model.interval_widths
    require(widths.ndim == 1 and 0 < len(widths) <= len(LEVELS), "interval_widths")
    require(not model.row_intervals or model.row_intervals.fits(encoding), "row_intervals")
