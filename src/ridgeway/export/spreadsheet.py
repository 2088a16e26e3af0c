"""A whole model as a workbook with live formulas.

Predict has the inputs and the prediction. Steps has, row for row, everything in between. The
other sheets hold the model's numbers.
"""

from collections.abc import Iterable, Sequence
from io import BytesIO
from typing import Any

import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from ridgeway.export.formulas import ROW, Cell, Formulas
from ridgeway.model.fitted import Model
from ridgeway.runtime.errors import UserError
from ridgeway.table.parsing.day_numbers import SERIAL_OF_1970

_MOST_COLUMNS = 16_384
_MOST_ROWS = 1_048_576
_MOST_FORMULAS = 2_000_000


def to_workbook(model: Model, rows: int) -> bytes:
    """Return an xlsx file with formulas ready for this many rows of inputs."""
    formulas, columns = Formulas(model), model.encoding.columns
    _check_size(formulas, len(columns), rows)
    is_empty = f"COUNTA(A{ROW}:{xl_col_to_name(len(columns) - 1)}{ROW})=0"
    titles, steps = zip(*formulas.steps, strict=True)
    content = BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        predict = _sheet(book, "Predict", [*columns, "prediction"], [_typical_row(model)])
        _format_inputs(book, predict, model)
        _fill(predict, len(columns), [f'IF({is_empty},"",{formulas.prediction})'], rows)
        own_steps = [formula.replace("Steps!", "") for formula in steps]
        _fill(_sheet(book, "Steps", titles, []), 0, own_steps, rows)
        for sheet in formulas.sheets:
            _sheet(book, sheet.name, sheet.header, sheet.rows)
    return content.getvalue()


def _typical_row(model: Model) -> list[Cell]:
    encoding = model.encoding
    values: dict[str, Cell] = {}
    for kind in encoding.categories:
        level = kind.levels[kind.shares[: len(kind.levels)].argmax()]
        values[kind.column] = float(level) if level and kind.has_numeric_levels else level
    for name, fill in zip(encoding.inputs, encoding.fill, strict=True):
        values[name] = (
            round(fill) + SERIAL_OF_1970 if name in encoding.dates else float(f"{fill:.6g}")
        )
        if name in encoding.booleans:
            values[name] = round(fill)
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
            sheet.write_formula(row, place, formula.replace(ROW, str(row + 1)), None, "")


def _check_size(formulas: Formulas, inputs: int, rows: int) -> None:
    columns = max(inputs + 1, len(formulas.steps))
    if (longest := max(len(sheet.rows) for sheet in formulas.sheets)) >= _MOST_ROWS:
        raise UserError(
            f"The model needs {longest:,} rows, and a sheet has {_MOST_ROWS:,}.\nUse --to sql."
        )
    if columns >= _MOST_COLUMNS:
        raise UserError(
            f"The model needs {columns:,} columns, and a sheet has {_MOST_COLUMNS:,}.\n"
            "Export the lasso with --model lasso, or use --to sql."
        )
    most = min(_MOST_FORMULAS // columns, 1_000_000)
    if not 1 <= rows <= most:
        raise UserError(f"--rows is {rows:,}.\nSet it between 1 and {most:,} for this model.")
