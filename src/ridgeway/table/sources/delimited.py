"""CSV and TSV files, streamed."""

import csv
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ridgeway.runtime.errors import UserError, counted, listed, quoted
from ridgeway.settings.data import Reading
from ridgeway.table.sources.dialect import (
    ALIGNED,
    SEPARATORS,
    find_encoding,
    find_separator,
    single_spaced,
)
from ridgeway.table.sources.foot import is_note
from ridgeway.table.sources.header import (
    HEAD_ROWS,
    Layout,
    Line,
    check_header,
    find_layout,
    is_numeric,
)
from ridgeway.table.sources.non_data_rows import SheetLikeSource
from ridgeway.table.sources.source import Scratch

_BLOCK_BYTES = 2**22
_LINES_A_BLOCK = 512
_MOST_NOTES = 10_000

csv.field_size_limit(2**31 - 1)


class DelimitedSource(SheetLikeSource):
    """A text file with a separator between its cells."""

    def __init__(self, path: Path, label: str, reading: Reading, wanted: Collection[str]) -> None:
        super().__init__(label)
        self._path, self._is_checked = path, False
        self._encoding = find_encoding(path, reading.encoding)
        self._separator = find_separator(path, label, self._encoding, reading.separator, wanted)
        if self._separator == ALIGNED:
            self._path, self._separator = self._single_spaced_copy(), " "
        self.usual_decimal = "." if self._separator == "," else None
        shown = SEPARATORS.get(self._separator, quoted(self._separator))
        self.remarks.append(f"Text in {self._encoding}, separated by {shown}.")

        head = list(islice(self._lines(), HEAD_ROWS + (reading.header_row or 0)))
        layout = find_layout(head, wanted, reading, self.label)
        check_header(layout, wanted, reading, label, "line")
        self.adopt(layout, "line")
        self._first_data_line = layout.body[0].number if layout.body else None
        self._longest_line = max(sum(map(len, line.cells)) + len(line.cells) for line in head)
        self.name_columns(self._header(layout), wanted)

    def place(self, row: int) -> str:
        """Return the line on which a row starts."""
        whole = (line for line in self._data_lines() if len(line.cells) == len(self.names))
        return f"{self.label}, line {next(islice(whole, self.among_filled_rows(row), None)).number}"

    def _single_spaced_copy(self) -> Path:
        """Return a copy with the same lines and single spaces, which Arrow can split."""
        self.scratch.append(Scratch())
        copy = self.scratch[-1].path / "table.txt"
        options: dict[str, Any] = {"encoding": self._encoding, "errors": "surrogateescape"}
        with self._path.open(**options) as text, copy.open("w", **options) as file:
            file.writelines(single_spaced(line) + "\n" for line in text)
        return copy

    def _header(self, layout: Layout) -> list[str]:
        """Return a name for each field of the data rows."""
        if not layout.has_header:
            return list(layout.header.cells)
        names = [
            cell.strip().strip('"') if cell[:1] == " " else cell for cell in layout.header.cells
        ]
        widths = Counter([len(names), *(len(line.cells) for line in layout.body)])
        width = widths.most_common(1)[0][0]
        rows = [line.cells for line in layout.body if len(line.cells) == width]
        if width > len(names) and not any("".join(row[len(names) :]).strip() for row in rows):
            return names + [""] * (width - len(names))
        if width == len(names) + 1 and len({row[0] for row in rows}) == len(rows):
            self.remarks.append("The header is one name short: the first field is row names.")
            return ["rownames", *names]
        return names if any(name.strip() for name in names[width:]) else names[:width]

    def _lines(self) -> Iterator[Line]:
        """Yield each record with the line that it starts on. Slow, so for the head and faults."""
        has_ended = False
        spanned: list[str] = []

        def physical_lines() -> Iterator[str]:
            nonlocal has_ended
            with self._path.open(encoding=self._encoding, errors="replace", newline="") as text:
                for line in text:
                    spanned.append(line)
                    yield line
            has_ended = True

        number = 1
        for cells in csv.reader(physical_lines(), delimiter=self._separator):
            if has_ended or (len(spanned) > 1 and self._are_rows(spanned[0], spanned[-1])):
                fault = "never closes" if has_ended else "swallows the rows after it"
                raise UserError(
                    f"{self.label}, line {number}: a quotation mark opens and {fault}.\n"
                    "Close it or remove it. If it is a ditto mark, write the value in its place."
                )
            yield Line(number, cells)
            number += len(spanned)
            spanned.clear()

    def _are_rows(self, first: str, last: str) -> bool:
        """Tell whether two lines that quotation marks join would each be a row without them."""
        cells, others = (line.strip("\r\n").split(self._separator) for line in (first, last))
        if len(cells) < 2 or len(cells) != len(others):
            return False
        numbers, other_numbers = (list(map(is_numeric, own)) for own in (cells, others))
        return '"' in map(str.strip, cells) or (any(numbers) and numbers == other_numbers)

    def _data_lines(self) -> Iterator[Line]:
        first = self._first_data_line or 0
        return (line for line in self._lines() if line.number >= first and line.filled)

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Yield the lines below the header as text, without those of the wrong length."""
        if self._first_data_line is None:
            return
        ragged: Counter[bool] = Counter()

        def skip(row: pa.csv.InvalidRow) -> str:
            ragged[bool(row.text.replace(self._separator, "").strip())] += 1
            return "skip" if ragged[True] <= _MOST_NOTES else "error"

        has_line_breaks = False
        try:
            for batch in self._open(skip):
                has_line_breaks = has_line_breaks or any(map(_has_line_break, batch.columns))
                yield batch
        except (pa.ArrowInvalid, UnicodeError) as error:
            self._check_encoding()
            self._check_lines()
            raise UserError(f"{self.label} cannot be read: {error}.\nExport it again.") from error
        # A stray quotation mark swallows the lines after it into one cell.
        if (ragged[True] or has_line_breaks) and not self._is_checked:
            self._check_lines()
        self.ragged = Counter(empty=ragged[False], notes=ragged[True])

    def _open(self, on_ragged_row: object) -> pa.csv.CSVStreamingReader:
        assert self._first_data_line is not None
        return pa.csv.open_csv(
            pa.OSFile(str(self._path)),
            pa.csv.ReadOptions(
                column_names=self.names,
                skip_rows=self._first_data_line - 1,
                # Arrow takes plain utf-8 on trust, and bad bytes then break the ragged-row handler.
                encoding="utf-8-sig" if self._encoding == "utf-8" else self._encoding,
                block_size=min(max(_BLOCK_BYTES, _LINES_A_BLOCK * self._longest_line), 2**26),
                use_threads=False,
            ),
            pa.csv.ParseOptions(
                delimiter=self._separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged_row,
            ),
            pa.csv.ConvertOptions(
                column_types=dict.fromkeys(self.names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )

    def _check_encoding(self) -> None:
        with self._path.open(encoding=self._encoding, errors="replace") as text:
            for number, line in enumerate(text, start=1):
                if "\ufffd" in line:
                    raise UserError(
                        f"{self.label}, line {number}: {quoted(line.strip())} is not text in "
                        f"{self._encoding}.\nSet data.encoding to the file's encoding."
                    )

    def _check_lines(self) -> None:
        """Raise at the first line of the wrong length, unless it is a closing note or a title."""
        notes: list[Line] = []
        titles: list[Line] = []
        for line in self._data_lines():
            is_whole = len(line.cells) == len(self.names)
            if not is_whole and (is_note(line) or self.is_header(line)):
                notes.append(line)
            elif not is_whole or (notes and not self.is_header(line)):
                line = notes[0] if notes else line
                raise UserError(
                    f"{self.label}, line {line.number}: {counted(len(line.cells), 'field')} "
                    f"({line}), but the table has {counted(len(self.names), 'column')}.\n"
                    f"Correct the line; a value with {quoted(self._separator)} in it needs "
                    "quotation marks. If the file is sound, set data.separator or data.header_row."
                )
            if notes and self.is_header(line):
                titles, notes = titles + notes, []
        if notes := titles + notes:
            shown = listed([f"line {line.number}, {line}" for line in notes], 4)
            self.remark_once(f"Skipped {counted(len(notes), 'note')}: {shown}.")
        self._is_checked = True


def _has_line_break(column: pa.Array) -> bool:
    """Look through all the cells' bytes at once."""
    content = np.frombuffer(column.buffers()[2] or b"", np.uint8)
    return bool(content.min(initial=32) < 32 and np.isin((10, 13), content[content < 32]).any())
