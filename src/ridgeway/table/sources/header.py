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
NO_VALUE = {fold(marker) for marker in ("", *MISSING_MARKERS, *SPREADSHEET_ERRORS)}


class Line(NamedTuple):
    """A line of a file or a row of a sheet, numbered from 1."""

    number: int
    cells: Sequence[str]

    @property
    def filled(self) -> list[str]:
        """The cells that are not blank."""
        return [cell.strip() for cell in self.cells if cell.strip()]

    def __str__(self) -> str:
        return quoted(listed(self.filled, 4))


class Layout(NamedTuple):
    """The first lines of a table, by their part in it."""

    header: Line
    above: list[Line]
    units: list[Line]
    body: list[Line]
    # How many of the wanted names the header has.
    matches: int
    # If not, `header` is blank and has the number of the first row.
    has_header: bool = True


def is_numeric(cell: str) -> bool:
    """Tell at a glance whether a cell is a number, a date or a time."""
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
    no_value = NO_VALUE | {fold(marker) for marker in reading.missing}
    # A header of years looks like a row too, but then the user asks for a year.
    may_lack_header = header_row is None and best[0] <= 0 and not any(map(is_numeric, names))
    if may_lack_header and _is_like_rows(header, below or lines):
        first = next((line for line in lines if _is_like_rows(line, [header])), header)
        blank, start = Line(first.number, [""] * len(first.cells)), lines.index(first)
        return Layout(blank, lines[:start], [], lines[start:], 0, has_header=False)
    units = 0
    while units < min(2, len(below) - 1) and _is_units(
        below[units], below[units + 1 :][:10], no_value
    ):
        units += 1
    return Layout(header, lines[:place], below[:units], below[units:], best[0])


def check_header(
    layout: Layout, wanted: Collection[str], reading: Reading, label: str, unit: str
) -> None:
    """Stop if the table has no header, or if one on several lines leaves a wanted name in doubt."""
    header, names = layout.header, {fold(name) for name in wanted}
    if not layout.has_header:
        if not names <= {f"column {place + 1}" for place in range(len(header.cells))}:
            raise UserError(
                f"{label} has no header: {unit} {header.number} holds values, {layout.body[0]}.\n"
                f"Add a first {unit} of names, or name the columns by their place: 'column 1' to "
                f"'column {len(header.cells)}'."
            )
        return
    places = {fold(cell): place for place, cell in enumerate(header.cells) if fold(cell) in names}
    above = [line for line in layout.above if line.number >= header.number - 2]
    for line in () if reading.header_row else (*above, *layout.units):
        is_stacked = len(line.cells) == len(header.cells) and len(line.filled) > 1
        for place, name in enumerate(map(fold, line.cells) if is_stacked else ()):
            if name in places and name != fold(header.cells[place]):
                raise UserError(
                    f"{label} has a header of several {unit}s, and {quoted(line.cells[place])} "
                    f"is in column {places[name] + 1} of {unit} {header.number} and in column "
                    f"{place + 1} of {unit} {line.number}.\nSet data.header_row to the {unit} with "
                    "the names, or join them into one."
                )


def _is_like_rows(line: Line, rows: Sequence[Line]) -> bool:
    """Tell whether a line has numbers just where the rows have, and so is one of them."""
    columns = zip(
        line.cells,
        *(row.cells for row in rows[:10] if len(row.cells) == len(line.cells)),
        strict=True,
    )
    pairs = [
        (is_numeric(cell), any(map(is_numeric, below)))
        for cell, *below in columns
        if fold(cell) not in NO_VALUE and not NO_VALUE.issuperset(map(fold, below))
    ]
    return (True, True) in pairs and (False, True) not in pairs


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
