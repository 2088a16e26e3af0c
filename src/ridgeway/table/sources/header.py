"""Finding the header among titles, group names and units."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ridgeway.runtime.errors import UserError, listed, quoted
from ridgeway.settings.data import Reading
from ridgeway.table.names import fold
from ridgeway.table.parsing.text_cells import MISSING_MARKERS, SPREADSHEET_ERRORS

# The header is looked for among this many rows.
HEAD_ROWS = 100

_NUMERIC = re.compile(r"\W{0,3}\d[\d\s.,'/:TZeE+\-]*\W{0,2}")
_BRACKETED = re.compile(r"[(\[（].*[)\]）]")
_DASHES = ("-", "–", "—")
_NO_VALUE = {fold(marker) for marker in ("", *MISSING_MARKERS, *SPREADSHEET_ERRORS)}


class Line(NamedTuple):
    number: int
    cells: Sequence[str]

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    def __str__(self) -> str:
        return quoted(listed(self.filled, 4))


class Layout(NamedTuple):
    header: Line
    above: list[Line]
    units: list[Line]
    body: list[Line]
    # How many of the wanted names the header has.
    matches: int


def is_numeric(cell: str) -> bool:
    return _NUMERIC.fullmatch(cell.strip()) is not None


def find_layout(
    head: Sequence[Line], wanted: Collection[str], reading: Reading, label: str
) -> Layout:
    """Return the parts of the first lines. The header is the line with most of the wanted names."""
    lines, header_row = (
        [line for line in head if any(map(str.strip, line.cells))],
        reading.header_row,
    )
    if header_row is not None:
        candidates = [line for line in lines if line.number == header_row]
        if not candidates:
            raise UserError(f"{label} has nothing on line {header_row}.\nCorrect data.header_row.")
    elif not lines:
        raise UserError(f"{label} is empty.\nExport the table again.")
    else:
        candidates = lines
    names = {fold(name) for name in wanted}

    def merit(line: Line) -> tuple[int, int]:
        matches = len(names.intersection(map(fold, line.cells)))
        words = [cell for cell in line.filled if matches or not is_numeric(cell)]
        return matches, len(set(words))

    half_width = max(len(line.filled) for line in candidates[-10:]) / 2
    header, best, since = candidates[0], (-1, 0), 0
    for line in candidates:
        own, since = merit(line), since + 1
        if own > best:
            header, best, since = line, own, 0
        elif since > 2 and best >= (len(names), half_width):
            break
    place = lines.index(header)
    below = lines[place + 1 :]
    no_value = _NO_VALUE | {fold(marker) for marker in reading.missing}
    units = 0
    while units < min(2, len(below) - 1) and _is_units(
        below[units], below[units + 1 :][:10], no_value
    ):
        units += 1
    return Layout(header, lines[:place], below[:units], below[units:], best[0])


def _is_units(line: Line, below: Sequence[Line], no_value: set[str]) -> bool:
    """Tell whether the line has only words above columns of numbers, as units and labels do."""
    over_numbers = []
    for place, cell in enumerate(line.cells):
        column = [other.cells[place] for other in below if place < len(other.cells)]
        values = [value for value in column if value.strip().casefold() not in no_value]
        if values and 2 * sum(map(is_numeric, values)) >= len(values):
            if is_numeric(cell) and not _BRACKETED.fullmatch(cell.strip()):
                return False
            over_numbers.append(cell)
    words = [cell for cell in over_numbers if fold(cell) not in no_value]
    rest = [cell for cell in line.filled if cell not in _DASHES]
    if not words:
        return bool(over_numbers) and not rest
    if all(_BRACKETED.fullmatch(cell) for cell in rest):
        return any(not is_numeric(cell) for cell in words)
    # One odd cell in a row that has other values is a fault in the data, not a unit.
    is_alone = len(rest) == 1 and len(line.cells) > 1
    return (len(words) > 1 or is_alone) and not all(re.search(r"\d", cell) for cell in words)
