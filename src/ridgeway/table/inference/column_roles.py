"""Which columns a model uses, and why each of the others is left out."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgeway.runtime.errors import UserError, listed, quoted
from ridgeway.settings.data import DataSettings
from ridgeway.table.arrow import to_numpy
from ridgeway.table.inference.column_types import Need
from ridgeway.table.inference.scan import Scan
from ridgeway.table.names import find
from ridgeway.table.schema import ColumnRoles
from ridgeway.table.sources.source import Source

_ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|uuid|key)|id[ _.-].*|.*(番号|コード))|[A-Z]ID|.*[a-z](ID|Id)"
)
_ROW_NAME = re.compile(
    r"(?i)row ?_?(names?|number|no)?|index|no\.?|#|serial.*"
    # What pandas and R call a column of row names that has no heading.
    r"|unnamed: \d+|column 1|\.\.\.1|level_0|__index_level_\d+__"
)
_TIME_NAME = re.compile(
    r"(?i)t|(.*[ _])?(time|year|quarter|month|week|day|hour|period|age)s?|年度?"
)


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
        if key != "target" and data.target in names:
            raise UserError(f"data.{key} has the target, {quoted(data.target)}.\nTake it out.")
    needs: dict[str, Need] = dict.fromkeys(data.categorical, "levels")
    return needs | {name: "number" for name in (data.target, data.weight) if name}


def assign_roles(
    data: DataSettings, scanned: Scan, source: Source, dropped: Sequence[str]
) -> ColumnRoles:
    """Return the roles. With `features: auto`, a column is used unless there is a reason not to."""
    places = {column.name: place for place, column in enumerate(scanned.columns)}
    others = [name for name in places if name not in (data.target, data.weight)]
    categorical = list(data.categorical)
    if data.features == "auto":
        asked = {*data.categorical, *data.unpenalized}
        reasons = {name: _reason(scanned, places[name]) for name in others if name not in asked}
        reasons |= {name: "as asked" for name in dropped if name in others}
        categorical += [name for name, reason in reasons.items() if reason == _CODES]
        left_out = {name: reason for name, reason in reasons.items() if reason not in ("", _CODES)}
        if len(left_out) == len(others):  # 1, 2, 3, ... is then the x of a textbook exercise
            left_out = {name: reason for name, reason in left_out.items() if reason != _COUNTER}
        features = tuple(name for name in others if name not in left_out)
    else:
        features = tuple(dict.fromkeys(data.features))
        left_out = dict.fromkeys(
            sorted(set(others) - set(features), key=places.__getitem__), "not listed"
        )
    if not features:
        why = listed([f"{quoted(name)} ({reason})" for name, reason in left_out.items()])
        raise UserError(
            f"{source.label} has no column to predict from{': ' if why else ''}{why}.\n"
            "Add one to the table, or list one under data.features."
        )
    for name in data.unpenalized:
        if name not in features:
            raise UserError(
                f"data.unpenalized lists {quoted(name)}, which is not a feature.\n"
                "Add it to data.features, or take it off the list."
            )
    categorical += [
        column.name
        for column in scanned.columns
        if column.name in source.declared_levels and column.kind == "number"
        if column.name in others and column.name not in categorical
    ]
    return ColumnRoles(
        data.target,
        data.weight,
        features,
        tuple(name for name in categorical if name not in left_out),
        data.unpenalized,
        data.max_levels,
        left_out,
        tuple(
            name
            for name in others
            if _ID_NAME.fullmatch(name) or left_out.get(name, "").startswith("an ID")
        ),
        data.numeric,
    )


_CODES, _COUNTER = "codes", "a row counter"


def _reason(scanned: Scan, place: int) -> str:
    """Return why the column is of no use as a feature, or '' if it is, or _CODES for levels."""
    column, profile = scanned.columns[place], scanned.profile
    if not profile.present[place]:
        return "empty"
    if profile.is_constant(place):
        return "constant"
    if column.fault:
        return f"mixed: {column.fault.finding}" if column.fault.is_widespread else ""
    if column.kind == "text":
        return _reason_for_text(scanned.head().column(place).drop_null())
    if column.kind != "number" or profile.low[place] % 1 or profile.high[place] % 1:
        return ""
    values = to_numpy(scanned.head().column(place))
    values = values[~np.isnan(values)]
    if np.any(values % 1) or len(values) < 2:
        return ""
    distinct = len(np.unique(values))
    if _ID_NAME.fullmatch(column.name):
        return _CODES if distinct <= min(100, len(values) / 5) else "an ID"
    if _ROW_NAME.fullmatch(column.name) and distinct == len(values):
        return "an ID"
    counts_rows = values[0] in (0, 1) and np.all(np.diff(values) == 1) and len(values) > 2
    return _COUNTER if counts_rows and not _TIME_NAME.fullmatch(column.name) else ""


def _reason_for_text(values: pa.Array) -> str:
    if len(values) < 5 or pc.count_distinct(values).as_py() <= max(3, len(values) / 2):
        return ""
    is_prose = pc.mean(pc.count_substring(values, " ")).as_py() >= 2
    return "free text" if is_prose else "an ID or a name: most values differ"
