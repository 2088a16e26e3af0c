"""`ridgeway predict`: a new table, streamed out again with predictions beside it."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ridgeway.model.apply import open_for, read_for, rows_for
from ridgeway.model.encoding import Rows
from ridgeway.model.evaluate import spans_of
from ridgeway.model.fitted import Model
from ridgeway.runtime.errors import UserError, counted, quoted_list
from ridgeway.runtime.files import replacing
from ridgeway.runtime.parallel import thread_map
from ridgeway.settings.data import Reading
from ridgeway.table.inference.remarks import layout_remarks
from ridgeway.table.names import fold
from ridgeway.table.parsing.cells import as_text
from ridgeway.table.sources.source import PARQUET_SUFFIXES, Source

_ADDED = ("prediction", "lower", "upper", "note")
_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def write_predictions(
    model: Model, table: Path, output: Path, level: float, reading: Reading, explains: bool = False
) -> list[str]:
    """Write the file, and return what to tell the user."""
    if output.suffix.lower() not in (*_SEPARATORS, *PARQUET_SUFFIXES):
        raise UserError(
            f"{output} is not a format to write.\nEnd its name in .csv, .tsv or .parquet."
        )
    model.half_width(level)  # Refuses a level that the model cannot support.
    wanted = list(_ADDED)
    if explains:
        wanted += ["baseline", *(f"effect_{own.column}" for own in model.profile.columns)]
    source, reading = open_for(model.encoding, model.reading, table, reading)
    with replacing(output) as scratch, ExitStack() as stack:
        writer = _Writer(model, level, wanted, source, scratch, output.suffix.lower(), stack)
        read_for(model.encoding, model.reading, source, reading, writer)
    lines = list(layout_remarks(source))
    if renamed := [name for name in writer.added if name not in wanted]:
        lines.append(
            f"The table has columns of those names already, so these are {quoted_list(renamed)}."
        )
    wrote = f"Wrote {counted(writer.rows, 'row')} to {output}, with {100 * level:g}% intervals"
    return [*lines, f"{wrote} and {counted(writer.noted, 'note')}."]


class _Writer:
    def __init__(
        self,
        model: Model,
        level: float,
        wanted: list[str],
        source: Source,
        path: Path,
        suffix: str,
        stack: ExitStack,
    ) -> None:
        self._model, self._level, self._source = model, level, source
        self._path, self._separator, self._stack = path, _SEPARATORS.get(suffix), stack
        taken = set(map(fold, source.names))
        self.added = [_unused(name, taken) for name in wanted]
        self.restart()

    def restart(self) -> None:
        self._stack.close()
        self._append: Callable[[Any], object] | None = None
        self.rows = self.noted = 0

    def write(self, raw: pa.RecordBatch, typed: pa.RecordBatch) -> None:
        if (rows := rows_for(self._model.encoding, typed)) is None:
            return
        # Cells stay as they were, except that Parquet made from text gets real types.
        kept = typed if self._source.has_non_data_rows and not self._separator else raw
        runs = [(kept[span], rows[span]) for span in spans_of(len(rows))]
        for batch, lines in thread_map(lambda run: self._rendered(*run), runs, "Predicting"):
            self._append = self._append or self._open(batch.schema)
            self._append(batch if lines is None else lines)
            self.rows += len(batch)
            notes = batch[self.added[_ADDED.index("note")]]
            self.noted += pc.sum(pc.not_equal(notes, ""), min_count=0).as_py()

    def _rendered(
        self, kept: pa.RecordBatch, rows: Rows
    ) -> tuple[pa.RecordBatch, pa.Buffer | None]:
        """Return the rows with our columns added and, for a file of text, as its lines."""
        model = self._model
        found = model.predict_intervals(rows, self._level)
        added = [*found, model.notes(rows, found)]
        if len(self.added) > len(_ADDED):
            baseline, parts = model.explain_rows(rows)
            added += [np.full(len(rows), baseline), *parts]
        names = [*self._source.own_names, *self.added]
        batch = pa.record_batch([*kept.columns, *added], names=names)
        return batch, _as_csv(batch, self._separator) if self._separator else None

    def _open(self, schema: pa.Schema) -> Callable[[Any], object]:
        file = self._stack.enter_context(pa.OSFile(str(self._path), "w"))
        if separator := self._separator:
            header = pa.record_batch([[name] for name in schema.names], names=schema.names)
            file.write(_as_csv(header, separator))
            return lambda lines: file.write(lines)
        import pyarrow.parquet as pq

        writer = self._stack.enter_context(pq.ParquetWriter(file, schema))

        def append(batch: pa.RecordBatch) -> None:
            try:
                writer.write_batch(batch.cast(schema))
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
                raise UserError(
                    f"The files of {self._source.label} differ in a column's type: {error}.\n"
                    "Write to CSV instead."
                ) from error

        return append


def _as_csv(batch: pa.RecordBatch, separator: str) -> pa.Buffer:
    """Return the rows as lines, with quotes only where needed. Arrow quotes all text or none."""
    columns = [as_text(column) for column in batch.columns]
    buffer = pa.BufferOutputStream()
    options = pa.csv.WriteOptions(include_header=False, delimiter=separator, quoting_style="none")
    try:
        pa.csv.write_csv(pa.record_batch(columns, names=batch.schema.names), buffer, options)
    except pa.ArrowInvalid:
        cells = [_quoted_if_needed(column.fill_null(""), separator) for column in columns]
        lines = pc.binary_join_element_wise(*cells, separator).to_pylist()
        return pa.py_buffer("\n".join([*lines, ""]).encode())
    return buffer.getvalue()


def _quoted_if_needed(cells: pa.Array, separator: str) -> pa.Array:
    in_quotes = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(cells, f'["\r\n{separator}]'), in_quotes, cells)


def _unused(name: str, taken: set[str]) -> str:
    while fold(name) in taken:
        name = f"ridgeway_{name}"
    return name
