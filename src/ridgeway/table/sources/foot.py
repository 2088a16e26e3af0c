"""The totals, statistics and notes that people put below a table."""

import re

import pyarrow as pa

from ridgeway.table.names import fold
from ridgeway.table.parsing.cells import as_text, cells_of
from ridgeway.table.sources.header import NO_VALUE, Line, is_numeric

_TOTAL = re.compile(
    r"((grand|sub) ?)?(totals?|totale|sum|summe|gesamt(summe)?|average|mean|合計|総計|計|平均) ?:?"
)
# One of these alone could be a name or a level.
_STATISTIC = re.compile(r"(min|max)(imum)?|count|n|median|s\.?[de]\.?|st(d|dev|andard).*|var\w*")
_REMARK = re.compile(r"(?i)\s*((sources?|notes?)\b|出典|出所|注|※|\*|#|©)")


def is_note(line: Line) -> bool:
    """Tell whether a line that cannot be a row is a remark: only words, or 'Source: ...'."""
    first, *rest = line.filled
    is_words = fold(first) not in NO_VALUE and not any(map(is_numeric, line.filled))
    return (is_words and (not rest or " " in first)) or _REMARK.match(first) is not None


def line_of(batch: pa.RecordBatch, row: int) -> Line:
    """Return one row's cells as text."""
    return Line(0, [as_text(column[row : row + 1])[0].as_py() or "" for column in batch.columns])


def foot_of(
    batch: pa.RecordBatch, keeps_rows: bool, ends_with_sums: bool
) -> list[tuple[str, Line]]:
    """Return the last rows that are not data, from the bottom up, each with its kind.

    With `keeps_rows`, only those that could not be read as data. `ends_with_sums` says that there
    is a total without a label.
    """
    foot: list[tuple[str, Line]] = []
    sums_to_skip = ends_with_sums
    while (row := batch.num_rows - 1 - len(foot)) > 0:
        line = line_of(batch, row)
        label = line.filled[0]
        place = [cell.strip() for cell in line.cells].index(label)
        above = batch.column(place)[:row]
        is_among_numbers = _holds_numbers(above)
        if keeps_rows and not is_among_numbers:
            break
        is_apart = (
            place == 0 and len(line.filled) == 1 and batch.num_columns > 2
        ) or is_among_numbers
        has_values = any(map(is_numeric, line.filled)) or _is_value(label)
        if batch.num_columns > 1 and is_apart and is_note(line) and not has_values:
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
    return foot


def _is_value(label: str) -> bool:
    """Tell whether a cell is a number or a date, though not in bare digits: 12 kg, 1 May 2024."""
    found = cells_of(pa.array([label])).type_counts()
    is_sentence = any(unit.count(" ") for unit in found.units)
    return label[0].isdigit() and any(found.readable.values()) and not is_sentence


def _holds_numbers(column: pa.Array) -> bool:
    first = [cell for cell in as_text(column[:8]).to_pylist() if fold(cell or "") not in NO_VALUE]
    return column.type != pa.string() or (bool(first) and all(map(is_numeric, first)))
