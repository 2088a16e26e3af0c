"""A whole model as a workbook with live formulas.

Predict has the inputs and the prediction. Steps has, row for row, the standardised inputs and
each term's contribution. Inputs, Terms and Levels hold the model's numbers.
"""

from collections.abc import Iterable, Sequence
from io import BytesIO
from typing import Any

import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from ridgeway.model.encoding import CALENDAR, Category
from ridgeway.model.fitted import Model
from ridgeway.numerics.polynomial import monomials
from ridgeway.runtime.errors import UserError
from ridgeway.table.schema import FALSE, TRUE

_MOST_COLUMNS = 16_384
_MOST_FORMULAS = 2_000_000
# The serial number of 1970-01-01.
_EPOCH = 25_569
_CALENDAR_PARTS = {"weekday": "WEEKDAY({},2)-1", "month": "MONTH({})-1", "hour": "HOUR({})"}
# Stands for the row number in a formula.
_ROW = "\0"


def to_workbook(model: Model, rows: int) -> bytes:
    """Return an xlsx file with formulas ready for this many rows of inputs."""
    encoding = model.encoding
    cell = {name: f"Predict!{xl_col_to_name(i)}{_ROW}" for i, name in enumerate(encoding.columns)}
    for name in encoding.booleans:
        cell[name] = _as_boolean(cell[name])
    products, effects, flags = encoding.split_coefficients(model.coef)
    steps = [(name, _standardised(model, i, cell[name])) for i, name in enumerate(encoding.inputs)]
    terms: list[tuple[str, float]] = [("(intercept)", model.intercept)]
    steps.append(("(intercept)", "Terms!$B$2"))

    def add_term(name: str, coef: float, factor: str) -> None:
        if coef:
            terms.append((name, coef))
            steps.append((name, f"Terms!$B${len(terms) + 1}*{factor}"))

    for name, term, coef in zip(
        model.terms, monomials(len(encoding.inputs), model.degree), products, strict=False
    ):
        add_term(name, coef, "*".join(f"{xl_col_to_name(index)}{_ROW}" for index in term))
    for index, coef in zip(encoding.flagged, flags, strict=True):
        name = encoding.inputs[index]
        add_term(f"{name}=(missing)", coef, f"IF({_is_blank(cell[name])},1,0)")
    levels: list[tuple[str, str | float, float]] = []
    for kind, effect in zip(encoding.categories, effects, strict=True):
        steps.append((kind.name, _level_effect(kind, cell[kind.column], first_row=len(levels) + 2)))
        levels += [
            (kind.name, _key(kind, level), own)
            for level, own in zip(kind.levels, effect, strict=False)
        ]
        levels.append((kind.name, "(any other)", effect[-1]))
    _check_size(len(steps), rows)

    first, last = xl_col_to_name(len(encoding.inputs)), xl_col_to_name(len(steps) - 1)
    total = f"SUM(Steps!{first}{_ROW}:{last}{_ROW})"
    if model.log_target:
        terms.append(("(factor after exp)", model.smearing))
        total = f"Terms!$B${len(terms) + 1}*EXP({total})"
    prediction = f'IF(COUNTA(A{_ROW}:{xl_col_to_name(len(cell) - 1)}{_ROW})=0,"",{total})'
    low, high = encoding.clip_limits(model.degree) or ([""] * len(encoding.inputs),) * 2
    inputs = zip(encoding.inputs, encoding.fill, low, high, model.mean, model.scale, strict=True)

    content = BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        predict = _sheet(book, "Predict", [*cell, "prediction"], [_typical_row(model)])
        _format_inputs(book, predict, model)
        _fill(predict, len(cell), [prediction], rows)
        _fill(
            _sheet(book, "Steps", [name for name, _ in steps], []), 0, [f for _, f in steps], rows
        )
        _sheet(book, "Inputs", ["input", "fill", "clip low", "clip high", "mean", "scale"], inputs)
        _sheet(book, "Terms", ["term", "coefficient"], terms)
        _sheet(book, "Levels", ["column", "level", "effect"], levels)
    return content.getvalue()


def _is_blank(cell: str) -> str:
    return f'TRIM({cell})=""'


def _as_boolean(cell: str) -> str:
    def is_among(words: Sequence[str]) -> str:
        return f'ISNUMBER(FIND("|"&LOWER(TRIM({cell}))&"|","|{"|".join(words)}|"))'

    return f'IF({is_among(TRUE)},1,IF({is_among(FALSE)},0,IF({_is_blank(cell)},"",{cell}+0)))'


def _standardised(model: Model, index: int, cell: str) -> str:
    fill, low, high, mean, scale = (f"Inputs!${column}${index + 2}" for column in "BCDEF")
    # Adding 0 makes an error of text, which MIN and MAX would pass over.
    offset = f"-{_EPOCH}" if model.encoding.inputs[index] in model.encoding.dates else "+0"
    value = f"IF({_is_blank(cell)},{fill},{cell}{offset})"
    if model.encoding.clip_limits(model.degree):
        value = f"MIN(MAX({value},{low}),{high})"
    return f"({value}-{mean})/{scale}"


def _level_effect(kind: Category, cell: str, first_row: int) -> str:
    """Match with EXACT, since the lookup functions ignore case and take * for a wildcard."""
    if kind.part or kind.has_numeric_levels:
        number = (
            _CALENDAR_PARTS[kind.part].format(cell) if kind.part else f"IFERROR({cell}+0,{cell})"
        )
        value = f'IF({_is_blank(cell)},"",{number})'
    else:
        value = cell
    other = first_row + len(kind.levels)
    keys, effects = (f"Levels!${column}${first_row}:${column}${other - 1}" for column in "BC")
    tidied = "LOWER(TRIM({}))" if kind.ignores_case else "TRIM({})"
    matches = f"EXACT({tidied.format(keys)},{tidied.format(value)})"
    return f"Levels!$C${other}+SUMPRODUCT({matches}*({effects}-Levels!$C${other}))"


def _key(kind: Category, level: str) -> str | float:
    if level and kind.part:
        return CALENDAR[kind.part].index(level)
    return float(level) if level and kind.has_numeric_levels else level


def _typical_row(model: Model) -> list[str | float]:
    encoding = model.encoding
    values: dict[str, str | float] = {
        kind.column: _key(kind, kind.levels[kind.shares[: len(kind.levels)].argmax()])
        for kind in encoding.categories
    }
    for name, fill in zip(encoding.inputs, encoding.fill, strict=True):
        values[name] = round(fill) + _EPOCH if name in encoding.dates else float(f"{fill:.6g}")
    return [values[name] for name in encoding.columns]


def _format_inputs(book: Any, sheet: Any, model: Model) -> None:
    """Keep a typed 007 or =1+1 as text in a column of levels, and show dates as dates."""
    encoding = model.encoding
    text = [k.column for k in encoding.categories if not k.part and not k.has_numeric_levels]
    for names, pattern in ((text, "@"), (encoding.dates, "yyyy-mm-dd")):
        style = book.add_format({"num_format": pattern})
        for place in map(encoding.columns.index, names):
            sheet.set_column(place, place, 16, style)


def _sheet(book: Any, name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Any:
    sheet = book.add_worksheet(name)
    sheet.set_row(0, None, book.add_format({"bold": True}))
    sheet.set_column(0, len(header) - 1, 16)
    sheet.freeze_panes(1, 0)
    for number, row in enumerate((header, *rows)):
        for place, value in enumerate(row):
            (sheet.write_string if isinstance(value, str) else sheet.write_number)(
                number, place, value
            )
    return sheet


def _fill(sheet: Any, first_column: int, formulas: Sequence[str], rows: int) -> None:
    for row in range(1, rows + 1):
        for place, formula in enumerate(formulas, start=first_column):
            # With no stored result, a spreadsheet program has to compute it on opening.
            sheet.write_formula(row, place, formula.replace(_ROW, str(row + 1)), None, "")


def _check_size(columns: int, rows: int) -> None:
    if columns >= _MOST_COLUMNS:
        raise UserError(
            f"The model needs {columns:,} columns, and a sheet has {_MOST_COLUMNS:,}.\n"
            "Export the lasso with --model lasso, or use --to sql."
        )
    most = min(_MOST_FORMULAS // columns, 1_000_000)
    if not 1 <= rows <= most:
        raise UserError(f"--rows is {rows:,}.\nSet it between 1 and {most:,} for this model.")
