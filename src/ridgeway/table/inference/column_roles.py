"""Which columns a model uses, and why each of the others is left out."""

from collections.abc import Sequence

from ridgeway.runtime import limits
from ridgeway.runtime.errors import UserError, listed, quoted
from ridgeway.settings.data import DataSettings
from ridgeway.table.inference.column_types import Need
from ridgeway.table.inference.column_uses import COUNTER, Use, use_of
from ridgeway.table.inference.name_hints import hint_of
from ridgeway.table.inference.scan import Scan
from ridgeway.table.names import find
from ridgeway.table.parsing.day_numbers import FIRST_SERIAL, LAST_SERIAL
from ridgeway.table.schema import FEW_LEVELS, ColumnRoles
from ridgeway.table.sources.source import Source

# What `max_levels: auto` asks of the rows, on average, for each level that it keeps.
_ROWS_PER_LEVEL = 4


def _names_by_key(data: DataSettings) -> dict[str, tuple[str, ...]]:
    return {
        "target": (data.target,),
        "features": () if data.features == "auto" else data.features,
        "weight": (data.weight,) if data.weight else (),
        "categorical": data.categorical,
        "numeric": data.numeric,
        "unpenalized": data.unpenalized,
    }


def wanted_names(data: DataSettings) -> list[str]:
    """Return every column that the settings name."""
    return [name for names in _names_by_key(data).values() for name in names]


def needs_of(data: DataSettings, source: Source) -> dict[str, Need]:
    """Return what the settings ask of the columns' types, having checked that they exist."""
    present = set(source.names)
    for key, names in _names_by_key(data).items():
        what = "the column to predict" if key == "target" else "existing columns"
        for name in names:
            if name not in present:
                found = find(name, source.names, source.label, f"Set data.{key} to {what}.")
                raise UserError(f"data.{key} has {quoted(name)}.\nSpell it {quoted(found)}.")
        if key not in ("target", "numeric") and data.target in names:
            raise UserError(f"data.{key} has the target, {quoted(data.target)}.\nTake it out.")
    for name in sorted(set(data.numeric) & set(data.categorical)):
        raise UserError(
            f"{quoted(name)} is in both data.numeric and data.categorical.\nTake it off one."
        )
    needs: dict[str, Need] = dict.fromkeys(data.categorical, "levels")
    return needs | {name: "number" for name in (data.target, data.weight, *data.numeric) if name}


def assign_roles(
    data: DataSettings, scanned: Scan, source: Source, dropped: Sequence[str]
) -> tuple[ColumnRoles, tuple[str, ...]]:
    """Return the roles, and what was guessed about the features, in words."""
    uses = {
        column.name: Use()
        if column.name in data.numeric
        else use_of(column, scanned.profile, place)
        for place, column in enumerate(scanned.columns)
        if column.name not in (data.target, data.weight)
    }
    left_out = _left_out(data, uses, dropped)
    kept = (name for name in uses if name not in left_out)
    features = tuple(kept if data.features == "auto" else dict.fromkeys(data.features))
    _check_features(data, features, left_out, source.label)

    categorical = [name for name in data.categorical if name not in left_out]
    guesses = []
    ranges = scanned.profile.low, scanned.profile.high
    for column, low, high in zip(scanned.columns, *ranges, strict=True):
        if column.name in left_out or column.name in data.categorical:
            continue
        guesses += [column.guess] if column.guess else []
        if column.kind != "number" or column.name not in uses or column.name in data.numeric:
            continue
        if _may_be_serial_days(column.name, low, high):
            guesses.append(
                f"{quoted(column.name)} is read as amounts. If it holds a spreadsheet's serial "
                "days, format them as dates or put 'date' in its name; if not, list it under "
                "data.numeric."
            )
        if column.name in source.declared_levels:
            categorical.append(column.name)
        elif codes := uses[column.name].codes:
            categorical.append(column.name)
            guesses.append(
                f"{quoted(column.name)} looks like {codes}, so its numbers are read as levels. "
                "If they are amounts, list the column under data.numeric."
            )
    supported = min(max(scanned.profile.rows // _ROWS_PER_LEVEL, FEW_LEVELS), limits.KEPT_LEVELS)
    roles = ColumnRoles(
        data.target,
        data.weight,
        features,
        tuple(categorical),
        data.unpenalized,
        supported if data.max_levels == "auto" else data.max_levels,
        left_out,
        tuple(name for name, use in uses.items() if use.is_id),
        data.numeric,
        has_auto_levels=data.max_levels == "auto",
    )
    return roles, tuple(guesses)


def _may_be_serial_days(name: str, low: float, high: float) -> bool:
    return hint_of(name) == "moment" and low >= FIRST_SERIAL and high < LAST_SERIAL


def _left_out(data: DataSettings, uses: dict[str, Use], dropped: Sequence[str]) -> dict[str, str]:
    """With `features: auto`, a column is used unless there is a reason not to."""
    if data.features != "auto":
        features = set(data.features)
        return {
            name: use.reason or "not listed" for name, use in uses.items() if name not in features
        }
    asked = {*data.categorical, *data.unpenalized}
    reasons = {name: "" if name in asked else use.reason for name, use in uses.items()}
    reasons |= {name: "as asked" for name in dropped if name in uses}
    # With nothing else to predict from, 1, 2, 3, ... is the x of a textbook exercise.
    harmless = ("", COUNTER) if all(reasons.values()) else ("",)
    return {name: reason for name, reason in reasons.items() if reason not in harmless}


def _check_features(
    data: DataSettings, features: Sequence[str], left_out: dict[str, str], label: str
) -> None:
    if not features:
        why = listed([f"{quoted(name)} ({reason})" for name, reason in left_out.items()])
        raise UserError(
            f"{label} has no column to predict from{': ' if why else ''}{why}.\n"
            "Add one to the table, or list one under data.features."
        )
    for name in data.unpenalized:
        if name not in features:
            raise UserError(
                f"data.unpenalized lists {quoted(name)}, which is not a feature.\n"
                "Add it to data.features, or take it off the list."
            )
