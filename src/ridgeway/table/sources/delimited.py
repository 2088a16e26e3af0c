"""CSV and TSV files, streamed."""

import codecs
import csv
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

import chardet
import clevercsv
import pyarrow as pa
import pyarrow.csv

from ridgeway.runtime.errors import UserError, counted, quoted
from ridgeway.settings.data import Reading
from ridgeway.table.sources.header import HEAD_ROWS, Layout, Line, find_layout
from ridgeway.table.sources.non_data_rows import SheetLikeSource, is_ragged_note
from ridgeway.table.sources.source import Part

# A table has too little prose to tell more encodings apart than these. Others need data.encoding.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp932", "cp1252")
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_ENCODING_SAMPLE = 2**23
_DIALECT_SAMPLE = 2**15
_BLOCK_BYTES = 2**22

csv.field_size_limit(2**31 - 1)


class DelimitedSource(SheetLikeSource):
    def __init__(self, path: Path, reading: Reading, wanted: Collection[str]) -> None:
        super().__init__(str(path))
        self._path = path
        self._encoding = _encoding(path, reading.encoding)
        self._separator = self._find_separator(reading.separator)
        self.usual_decimal = "." if self._separator == "," else None
        shown = _SEPARATORS.get(self._separator, quoted(self._separator))
        self.remarks.append(f"Text in {self._encoding}, separated by {shown}.")

        head = list(islice(self._lines(), HEAD_ROWS + (reading.header_row or 0)))
        layout = find_layout(head, wanted, reading, self.label)
        self.adopt(layout, "line")
        self._first_data_line = layout.body[0].number if layout.body else None
        self._longest_line = max(sum(map(len, line.cells)) + len(line.cells) for line in head)
        self.name_columns(self._header(layout), wanted)

    def parts(self) -> Iterator[Part]:
        return self.data_rows(self._batches())

    def place(self, row: int) -> str:
        line = next(islice(self._data_lines(), self.among_filled_rows(row), None))
        return f"{self.label}, line {line.number}"

    def _find_separator(self, given: str | None) -> str:
        if given:
            return "\t" if given in ("tab", "\\t") else given
        with self._path.open(encoding=self._encoding, errors="replace") as text:
            sample = text.read(_DIALECT_SAMPLE)
        if "\0" in sample:
            raise UserError(
                f"{self.label} is not text in {self._encoding}.\nGive a CSV, TSV, Excel or "
                "Parquet file with its usual extension, or set data.encoding."
            )
        # The header is left out when possible: titles and names hold all sorts of punctuation.
        lines = sample.splitlines()
        sample = "\n".join(lines[1:-1][:HEAD_ROWS] if len(lines) > 4 else lines)
        dialect = clevercsv.Sniffer().sniff(sample, delimiters=list(_SEPARATORS))
        found: str = dialect.delimiter if dialect and dialect.delimiter else ","
        return found

    def _header(self, layout: Layout) -> list[str]:
        """Return a name for each field of the data rows."""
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

        def physical_lines() -> Iterator[str]:
            nonlocal has_ended
            with self._path.open(encoding=self._encoding, errors="replace", newline="") as text:
                yield from text
            has_ended = True

        reader = csv.reader(physical_lines(), delimiter=self._separator)
        number = 1
        for cells in reader:
            if has_ended:
                raise UserError(
                    f"{self.label}, line {number}: a quotation mark opens and never closes.\n"
                    "Close it or remove it."
                )
            yield Line(number, cells)
            number = reader.line_num + 1

    def _data_lines(self) -> Iterator[Line]:
        first = self._first_data_line or 0
        return (line for line in self._lines() if line.number >= first and line.filled)

    def _batches(self) -> Iterator[pa.RecordBatch]:
        if self._first_data_line is None:
            return
        ragged: Counter[bool] = Counter()

        def skip(row: pa.csv.InvalidRow) -> str:
            ragged[bool(row.text.replace(self._separator, "").strip())] += 1
            return "skip" if ragged[True] <= HEAD_ROWS else "error"

        last_cell = None
        try:
            for batch in self._open(skip):
                last_cell = batch.column(-1 % batch.num_columns)[-1] if len(batch) else last_cell
                yield batch
        except (pa.ArrowInvalid, UnicodeError) as error:
            self._check_encoding()
            self._check_lines()
            raise UserError(f"{self.label} cannot be read: {error}.\nExport it again.") from error
        # An unclosed quotation mark swallows the rest of the file into the last cell.
        if ragged[True] or (last_cell and {"\n", "\r"} & set(last_cell.as_py() or "")):
            self._check_lines()
        self.skipped += Counter(empty=ragged[False], notes=ragged[True])

    def _open(self, on_ragged_row: object) -> pa.csv.CSVStreamingReader:
        assert self._first_data_line is not None
        return pa.csv.open_csv(
            pa.OSFile(str(self._path)),
            pa.csv.ReadOptions(
                column_names=self.names,
                skip_rows=self._first_data_line - 1,
                # Arrow takes plain utf-8 on trust, and bad bytes then break the ragged-row handler.
                encoding="utf-8-sig" if self._encoding == "utf-8" else self._encoding,
                block_size=min(max(_BLOCK_BYTES, 512 * self._longest_line), 2**26),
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
        """Raise at the first line with the wrong number of fields, unless it is a closing note."""
        notes: list[Line] = []
        for line in self._data_lines():
            is_whole = len(line.cells) == len(self.names)
            if not is_whole and is_ragged_note(line):
                notes.append(line)
            elif notes or not is_whole:
                line = notes[0] if notes else line
                raise UserError(
                    f"{self.label}, line {line.number}: {counted(len(line.cells), 'field')} "
                    f"({line}), but the table has {counted(len(self.names), 'column')}.\n"
                    f"Correct the line; a value with {quoted(self._separator)} in it needs "
                    "quotation marks. If the file is sound, set data.separator or data.header_row."
                )
        for line in notes:
            self.remark_once(f"Skipped a note on line {line.number}: {line}.")


def _encoding(path: Path, given: str | None) -> str:
    if given is None:
        with path.open("rb") as file:
            sample = file.read(_ENCODING_SAMPLE)
        given = chardet.detect(sample, max_bytes=len(sample) or 1, include_encodings=_ENCODINGS)[
            "encoding"
        ]
    try:
        name = codecs.lookup(given or "ascii").name
        "".encode(name)
    except (LookupError, ValueError) as error:
        raise UserError(
            f"{quoted(given)} is not a known encoding.\nSet data.encoding to one such as utf-8."
        ) from error
    # The sample may end before the first accent, and UTF-8 fails loudly if it is not that.
    return "utf-8" if name == "ascii" else name
