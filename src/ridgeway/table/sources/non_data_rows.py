"""The rows of a CSV file or a sheet, without the empty ones, subtotals, totals and notes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgeway.numerics.arrays import Mask
from ridgeway.runtime.errors import counted, quoted_list
from ridgeway.table.arrow import to_mask
from ridgeway.table.names import fold
from ridgeway.table.parsing.cells import as_text
from ridgeway.table.sources.header import HEAD_ROWS, Layout, Line, is_numeric
from ridgeway.table.sources.source import Part, Source, held

_TOTAL = re.compile(
    r"((grand|sub) ?)?(totals?|totale|sum|summe|gesamt(summe)?|average|mean|合計|総計|計|平均) ?:?"
)
# One of these alone could be a name or a level.
_STATISTIC = re.compile(r"(min|max)(imum)?|count|n|median|s\.?[de]\.?|st(d|dev|andard).*|var\w*")
_SUBTOTAL = r"(?i)^(sub-? ?total|小計|zwischensumme):?$|. (total|ergebnis|集計|計)$"
_REMARK = re.compile(r"(?i)\s*((sources?|notes?)\b|出典|出所|注|※|\*|#|©)")
_LABEL_COLUMNS = 3


def is_note(cells: Iterable[str]) -> bool:
    """Tell whether a row at the foot of a table is a remark: words, in the first cell only."""
    first, *rest = cells
    return not is_numeric(first) and not "".join(rest).strip()


def is_ragged_note(line: Line) -> bool:
    """Tell whether a line of the wrong length is a remark, which may have separators in it."""
    return is_note(line.cells) or _REMARK.match(line.cells[0]) is not None


class SheetLikeSource(Source):
    has_non_data_rows = True

    def adopt(self, layout: Layout, unit: str) -> None:
        """Count and name the lines around the header that are not data."""
        self._around_header = Counter(above_header=len(layout.above), units=len(layout.units))
        if layout.above:
            self.remarks.append(
                f"The header is on {unit} {layout.header.number}; skipped "
                f"{counted(len(layout.above), unit)} above it, from {layout.above[0]}."
            )
        self.remarks += [
            f"Skipped {unit} {line.number} as units or labels: {line}." for line in layout.units
        ]

    def data_rows(self, batches: Iterable[pa.RecordBatch]) -> Iterator[Part]:
        self.skipped = +self._around_header
        self._subtotals: dict[int, str] = {}
        self._filled_rows, self._previous = 0, None
        last = None
        for batch in batches:
            batch = self._without_subtotals(self._without_empty_rows(batch))
            # The last batch is held back until it is known to be the last, with the whole foot.
            if last is not None and batch.num_rows < HEAD_ROWS:
                last = pa.concat_batches([last, batch])
                continue
            if last is not None and last.num_rows:
                yield held(last)
            last = batch
        if self._subtotals:
            labels = self._subtotals.values()
            self.skipped["totals"] += len(labels)
            self.remark_once(
                f"Skipped {counted(len(labels), 'row')} of subtotals: {quoted_list(labels)}."
            )
        if last is not None and (last := self._without_foot(last)).num_rows:
            yield held(last)

    def among_filled_rows(self, row: int) -> int:
        """Return a data row's position among the rows that are not empty."""
        for subtotal in self._subtotals:
            row += subtotal <= row
        return row

    def remark_once(self, remark: str) -> None:
        if remark not in self.remarks:
            self.remarks.append(remark)

    def _without_empty_rows(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        is_empty = np.ones(batch.num_rows, dtype=bool)
        for column in batch.columns:
            if column.type == pa.string():
                is_empty &= ~to_mask(pc.not_equal(pc.utf8_trim_whitespace(column), ""))
            else:
                is_empty &= to_mask(column.is_null())
            if not is_empty.any():
                return batch
        self.skipped["empty"] += int(is_empty.sum())
        return batch.filter(pa.array(~is_empty))

    def _without_subtotals(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Drop rows labelled 'Subtotal', or 'North Total' just below 'North'."""
        if self.keeps_rows or not batch.num_rows:
            return batch
        is_subtotal: Mask = np.zeros(batch.num_rows, dtype=bool)
        found = {}
        for place, column in enumerate(batch.columns[:_LABEL_COLUMNS]):
            if _holds_numbers(column):
                continue
            for row in np.flatnonzero(
                to_mask(pc.match_substring_regex(column, _SUBTOTAL))
            ).tolist():
                above = column[row - 1] if row else self._previous and self._previous[place][0]
                group = (label := column[row].as_py()).rpartition(" ")[0]
                if fold(group) in ("", "sub") or (above and above.as_py() == group):
                    is_subtotal[row], found[self._filled_rows + row] = True, label
        self._subtotals |= dict(sorted(found.items()))
        self._filled_rows, self._previous = self._filled_rows + batch.num_rows, batch[-1:]
        return batch.filter(pa.array(~is_subtotal)) if found else batch

    def _without_foot(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        foot: list[tuple[str, Line]] = []
        sums_to_skip = self.ends_with_sums
        while (row := batch.num_rows - 1 - len(foot)) > 0:
            line = Line(0, [as_text(column[row:][:1])[0].as_py() or "" for column in batch.columns])
            label = line.filled[0]
            above = batch.column([cell.strip() for cell in line.cells].index(label))[:row]
            if self.keeps_rows and not _holds_numbers(above):
                break
            if batch.num_columns > 2 and is_note(line.cells):
                kind = "notes"
            elif _TOTAL.fullmatch(fold(label)) and label not in above.to_pylist():
                kind = "totals"
            elif _STATISTIC.fullmatch(fold(label)) and label not in above.to_pylist():
                kind = "statistics"
            elif sums_to_skip:
                kind, sums_to_skip = "totals", False
            else:
                break
            foot.append((kind, line))
        if [kind for kind, _ in foot if kind != "notes"] == ["statistics"]:
            foot = foot[: [kind for kind, _ in foot].index("statistics")]
        for kind, line in reversed(foot):
            self.skipped["notes" if kind == "notes" else "totals"] += 1
            self.remark_once(f"Skipped a row of {kind} below the table: {line}.")
        return batch[: batch.num_rows - len(foot)]


def _holds_numbers(column: pa.Array) -> bool:
    first = as_text(column[:8]).drop_null().to_pylist()
    return column.type != pa.string() or (bool(first) and all(map(is_numeric, first)))
