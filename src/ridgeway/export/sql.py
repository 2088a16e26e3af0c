"""A whole model as one SQL expression over the user's columns."""

from collections.abc import Sequence

from ridgeway.model.encoding import CALENDAR, MISSING_LEVEL, Category, Encoding
from ridgeway.model.fitted import Model
from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.polynomial import monomials
from ridgeway.table.schema import FALSE, TRUE

# The date functions are SQLite's. All the rest is standard SQL.
_CALENDAR_PARTS = {
    "weekday": "(CAST(strftime('%w', {}) AS INTEGER) + 6) % 7",
    "month": "CAST(strftime('%m', {}) AS INTEGER) - 1",
    "hour": "CAST(strftime('%H', {}) AS INTEGER)",
}
_DAYS = "(ROUND((julianday({}) - 2440587.5) * 86400000) / 86400000)"
_TERMS_PER_BRACKET = 50


def to_sql(model: Model) -> str:
    encoding = model.encoding
    products, effects, flags = encoding.split_coefficients(model.coef)
    inputs = [_standardised(model, index) for index in range(len(encoding.inputs))]
    parts = [_number(model.intercept)]
    for term, coef in zip(monomials(len(inputs), model.degree), products, strict=True):
        if coef:
            parts.append(" * ".join([_number(coef), *(inputs[index] for index in term)]))
    for kind, effect in zip(encoding.categories, effects, strict=True):
        if effect.any():
            parts.append(_level_effect(encoding, kind, effect))
    for index, coef in zip(encoding.flagged, flags, strict=True):
        if coef:
            column = _value(encoding, encoding.inputs[index])
            parts.append(f"CASE WHEN {column} IS NULL THEN {_number(coef)} ELSE 0 END")
    total = _sum(parts)
    return f"{_number(model.smearing)} * EXP{total}\n" if model.log_target else f"{total}\n"


def _value(encoding: Encoding, name: str) -> str:
    if name in encoding.booleans:
        word = f"LOWER(TRIM(CAST({_column(name)} AS VARCHAR(9))))"
        true, false = (*TRUE, "1.0"), (*FALSE, "0.0")
        return f"CASE WHEN {word} IN {true} THEN 1 WHEN {word} IN {false} THEN 0 END"
    return _DAYS.format(_column(name)) if name in encoding.dates else _column(name)


def _standardised(model: Model, index: int) -> str:
    encoding = model.encoding
    value = f"COALESCE({_value(encoding, encoding.inputs[index])}, {_number(encoding.fill[index])})"
    if limits := encoding.clip_limits(model.degree):
        low, high = _number(limits[0][index]), _number(limits[1][index])
        beyond = f"WHEN {value} < {low} THEN {low} WHEN {value} > {high} THEN {high}"
        value = f"CASE {beyond} ELSE {value} END"
    return f"(({value} - {_number(model.mean[index])}) / {_number(model.scale[index])})"


def _level_effect(encoding: Encoding, kind: Category, effects: Vector) -> str:
    column = _value(encoding, kind.column) if kind.has_numeric_levels else _column(kind.column)
    if kind.part:
        value, blank = f"COALESCE({_CALENDAR_PARTS[kind.part].format(column)}, -1)", "-1"
        keys = [str(CALENDAR[kind.part].index(level)) if level else blank for level in kind.levels]
    elif kind.has_numeric_levels:
        value, blank = f"COALESCE({column}, -1e300)", "-1e300"
        keys = [_number(float(level)) if level != MISSING_LEVEL else blank for level in kind.levels]
    else:
        value = f"TRIM(COALESCE({column}, ''))"
        keys = ["'" + level.replace("'", "''") + "'" for level in kind.levels]
        if kind.ignores_case:
            value, keys = f"LOWER({value})", [f"LOWER({key})" for key in keys]
    cases = (
        f"WHEN {key} THEN {_number(effect)}" for key, effect in zip(keys, effects, strict=False)
    )
    return f"CASE {value} {' '.join(cases)} ELSE {_number(effects[-1])} END"


def _sum(parts: Sequence[str]) -> str:
    """Add in brackets of a few, because databases limit an expression's depth."""
    size = _TERMS_PER_BRACKET
    if len(parts) > size:
        return _sum([_sum(parts[start : start + size]) for start in range(0, len(parts), size)])
    return "(" + "\n + ".join(parts) + ")"


def _column(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _number(value: float) -> str:
    """Return a literal with an exponent, which every database reads as a float."""
    text = repr(float(value))
    return text if "e" in text else f"{text}e0"
