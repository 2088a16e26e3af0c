"""Excel and OpenDocument workbooks. These formats cannot be streamed."""

import datetime
import re
import zipfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ridgeway.runtime import limits
from ridgeway.runtime.errors import UserError, quoted, quoted_list
from ridgeway.settings.data import Reading
from ridgeway.table.arrow import rows_per_partition
from ridgeway.table.names import find
from ridgeway.table.parsing.text_cells import MISSING_MARKERS
from ridgeway.table.schema import Fault
from ridgeway.table.sources.formulas import column_number, uncalculated_cells
from ridgeway.table.sources.header import (
    HEAD_ROWS,
    Layout,
    Line,
    check_header,
    find_layout,
    is_numeric,
)
from ridgeway.table.sources.non_data_rows import SheetLikeSource

_RECALCULATE = "Open the workbook in a spreadsheet program and save it again."
_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')


class WorkbookSource(SheetLikeSource):
    """One sheet of a workbook, read whole."""

    usual_decimal = None

    def __init__(self, path: Path, label: str, reading: Reading, wanted: Collection[str]) -> None:
        super().__init__(label)
        self._has_merges = path.suffix.lower() != ".ods"
        if not path.stat().st_size:
            raise UserError(f"{label} is empty.\nExport the table again.")
        try:
            _check_size(path, label)
            with CalamineWorkbook.from_path(path) as book:
                self._sheet, layout, rows = self._choose_sheet(book, reading, wanted)
            uncalculated = uncalculated_cells(path, self._sheet)
        except (CalamineError, zipfile.BadZipFile, KeyError, SyntaxError, StopIteration) as error:
            raise UserError(
                f"{label} cannot be opened as a workbook: {error}.\n"
                "Save it again as .xlsx without a password, or name it .csv if it is text."
            ) from error
        check_header(layout, wanted, reading, f"{label}, sheet {quoted(self._sheet)}", "row")
        self.adopt(layout, "row")
        self.name_columns(layout.header.cells, wanted)
        self._first_data_row = layout.body[0].number if layout.body else len(rows) + 1
        self._rows = rows[self._first_data_row - 1 :]
        for row, column in reversed(uncalculated):
            if row > layout.header.number and column <= len(self.names):
                name = self.names[column - 1]
                finding = f"{quoted(name)} has a formula with no stored value, in row {row}"
                self.faults[name] = Fault(-1, finding, _RECALCULATE)

    def batches(self) -> list[pa.RecordBatch]:
        """Return the rows below the header."""
        if not self._rows:
            return []
        columns = [_column(cells) for cells in zip(*self._rows, strict=True)]
        table = pa.table(columns, names=self.names)
        return list(table.to_batches(rows_per_partition(len(self.names))))

    def place(self, row: int) -> str:
        """Return a row's sheet, and its number there."""
        numbered = enumerate(self._rows, start=self._first_data_row)
        filled = [number for number, cells in numbered if any(str(c).strip() for c in cells)]
        return (
            f"{self.label}, sheet {quoted(self._sheet)}, row {filled[self.among_filled_rows(row)]}"
        )

    def _choose_sheet(
        self, book: CalamineWorkbook, reading: Reading, wanted: Collection[str]
    ) -> tuple[str, Layout, list[list[Any]]]:
        """Return the sheet that has most of the wanted columns, and numbers under them."""
        sheets = {
            own.name: own for own in book.sheets_metadata if own.typ == SheetTypeEnum.WorkSheet
        }
        names = list(sheets)
        if reading.sheet is not None:
            names = [find(reading.sheet, names, self.label, "Correct data.sheet.", "sheet")]
        found = []
        for name in names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=self._has_merges)
            head = sheet.to_python(False, nrows=HEAD_ROWS + (reading.header_row or 0))
            lines = [Line(n, list(map(_text, row))) for n, row in enumerate(head, start=1)]
            try:
                layout = find_layout(lines, wanted, reading, self.label)
            except UserError:
                if len(names) == 1:
                    raise
                continue
            has_numbers = any(is_numeric(cell) for line in layout.body for cell in line.cells)
            is_visible = sheets[name].visible == SheetVisibleEnum.Visible
            found.append(((layout.matches, has_numbers, is_visible), name, layout, sheet))
        if not found:
            raise UserError(f"{self.label} has no sheet with a table.\nExport it again.")
        merit, name, layout, sheet = max(found, key=lambda entry: entry[0])
        rivals = [entry[1] for entry in found if entry[0] == merit]
        if len(rivals) > 1 and layout.matches:
            raise UserError(
                f"{self.label} has the columns on several sheets: {quoted_list(rivals)}.\n"
                "Set data.sheet to the one to read."
            )
        unread = [other for other in sheets if other != name]
        self.remarks.append(
            f"Sheet {quoted(name)}" + (f", not {quoted_list(unread)}." if unread else ".")
        )
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
        # A cell merged down a column holds its value for each of those rows.
        for (top, left), (bottom, _) in sheet.merged_cell_ranges if self._has_merges else ():
            for row in rows[top + 1 : bottom + 1] if top >= layout.header.number else ():
                if left < len(row) and any(cell != "" for cell in row):
                    row[left] = rows[top][left]
        return name, layout, rows


def _check_size(path: Path, label: str) -> None:
    """Refuse a workbook that would not fit in memory, before unpacking it."""
    if not zipfile.is_zipfile(path):
        return
    remedy = "Delete stray cells and other sheets, or export the table as CSV or Parquet."
    with zipfile.ZipFile(path) as archive:
        size = sum(entry.file_size for entry in archive.infolist())
        if size > limits.WORKBOOK_BYTES:
            raise UserError(
                f"{label} unpacks to {size / 2**20:,.0f} MiB; the limit is "
                f"{limits.WORKBOOK_BYTES // 2**20:,} MiB.\n{remedy} Then set data.path to it."
            )
        for name in archive.namelist():
            with archive.open(name) as entry:
                match = _LAST_CELL.search(entry.read(2048))
            if match and column_number(match[1]) * int(match[2]) > limits.WORKBOOK_CELLS:
                raise UserError(
                    f"{label} has a sheet that reaches cell {(match[1] + match[2]).decode()}; "
                    f"the limit is {limits.WORKBOOK_CELLS:,} cells.\n{remedy}"
                )


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    return cell.isoformat(" ") if isinstance(cell, datetime.datetime) else str(cell)


def _column(cells: Sequence[Any]) -> pa.Array:
    """Return real numbers as numbers, so that no decimal mark applies, and the rest as text."""
    kinds = set(map(type, cells))
    if not (kinds & {int, float} and kinds <= {int, float, str}):
        return pa.array([_text(cell) or None for cell in cells], pa.string())
    words = {cell for cell in cells if isinstance(cell, str)}
    others = words - {"", *MISSING_MARKERS}
    if not others:
        return pa.array([None if cell in words else float(cell) for cell in cells])
    spell = _without_mark if any(map(is_numeric, others)) else _text
    return pa.array([cell or None if cell in words else spell(cell) for cell in cells], pa.string())


def _without_mark(number: float) -> str:
    """Return 1.125 as 1125e-3, which reads the same beside text with either decimal mark."""
    whole, _, fraction = (text := _text(number)).partition(".")
    return f"{int(whole + fraction)}e-{len(fraction)}" if fraction.isdigit() else text
