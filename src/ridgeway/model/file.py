"""Model files: JSON with a format version."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import msgspec

from ridgeway.model.fitted import Model
from ridgeway.model.migrate import from_format_1
from ridgeway.model.profile import Profile
from ridgeway.model.schema import FORMAT, Family, ModelRecord
from ridgeway.model.validate import validate
from ridgeway.runtime.errors import UserError, quoted
from ridgeway.runtime.files import write_bytes
from ridgeway.runtime.records import from_json, record, to_json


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
    """Return the model in a file of any format. Whatever is wrong with it raises UserError."""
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
        validate(model)
    except (msgspec.DecodeError, UnicodeError, OverflowError, RecursionError) as error:
        raise UserError(
            f"{path} is damaged, or is not a Ridgeway model: {error}.\n"
            "Restore it, or make it again with `dvc repro`."
        ) from error
    return model
