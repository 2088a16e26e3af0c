"""What a column's cells say about its type. TypeCounts from partitions adds up."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgeway.numerics.arrays import Vector

K = TypeVar("K", bound=Hashable)

# A column with no more distinct values than this may well be levels.
FEW_VALUES = 20
# From here on, a float cannot tell whole numbers apart.
EXACT_WHOLE = 2**53


class Cell(NamedTuple):
    """A cell to show in a message. Rows count from 0."""

    row: int
    text: str


@dataclass(slots=True)
class TypeCounts:
    """A style is a way to read cells: a decimal mark, an order of date parts, or 'boolean'."""

    present: int = 0
    readable: dict[str, int] = field(default_factory=dict)
    first_unreadable: dict[str, Cell] = field(default_factory=dict)
    # For a pair of styles, the first cell that both can read, but differently.
    first_dispute: dict[tuple[str, str], Cell] = field(default_factory=dict)
    units: dict[str, int] = field(default_factory=dict)
    first_with_unit: dict[str, Cell] = field(default_factory=dict)
    # The least and the greatest size of the numbers with each unit.
    sizes: dict[str, tuple[float, float]] = field(default_factory=dict)
    first_ditto: Cell | None = None
    some_values: set[str] = field(default_factory=set)
    fractional: bool = False
    zero_padded: bool = False
    # The lengths of the shortest and the longest whole number, as written.
    widths: set[int] = field(default_factory=set)
    overlong: bool = False
    # Whether some date has an offset from UTC.
    has_offsets: bool = False
    # A number that was read as a date, and that date.
    day_number: tuple[str, str] | None = None

    @property
    def has_codes(self) -> bool:
        """Whether the digits are codes: padded to one width as 007 is, or too many for a float."""
        is_padded = self.zero_padded and len(self.widths) == 1
        return not self.fractional and (is_padded or min(self.widths, default=0) > 16)

    def note_digits(self, text: pa.Array, values: Vector) -> None:
        """Note how the cells that are numbers are written."""
        self.fractional = bool(np.any(values != np.floor(values)))
        if len(values) and not self.fractional:
            self.zero_padded = bool(pc.any(pc.match_substring_regex(text, r"^0\d+$")).as_py())
            self.widths = set(pc.min_max(pc.utf8_length(text)).as_py().values())
            self.overlong = bool(np.abs(values).max() >= EXACT_WHOLE)

    def absorb(self, later: "TypeCounts", first_row: int) -> None:
        """Add the counts of the rows that start at `first_row`."""
        self.present += later.present
        for counts, more in ((self.readable, later.readable), (self.units, later.units)):
            for key, count in more.items():
                counts[key] = counts.get(key, 0) + count
        _keep_first(self.first_unreadable, later.first_unreadable, first_row)
        _keep_first(self.first_dispute, later.first_dispute, first_row)
        _keep_first(self.first_with_unit, later.first_with_unit, first_row)
        for unit, (least, greatest) in later.sizes.items():
            known = self.sizes.get(unit, (least, greatest))
            self.sizes[unit] = min(known[0], least), max(known[1], greatest)
        if later.first_ditto and not self.first_ditto:
            self.first_ditto = Cell(first_row + later.first_ditto.row, later.first_ditto.text)
        if len(self.some_values) <= FEW_VALUES:
            self.some_values |= later.some_values
        self.zero_padded |= later.zero_padded
        self.widths |= later.widths
        self.fractional |= later.fractional
        self.overlong |= later.overlong
        self.has_offsets |= later.has_offsets
        self.day_number = self.day_number or later.day_number

    def reads_all(self, style: str) -> bool:
        """Tell whether this style reads every cell that is not missing."""
        return self.reads(style) == self.present

    def reads(self, style: str) -> int:
        """Return how many cells this style reads."""
        return self.readable.get(style, 0)


def _keep_first(known: dict[K, Cell], later: dict[K, Cell], first_row: int) -> None:
    for key, cell in later.items():
        known.setdefault(key, Cell(first_row + cell.row, cell.text))
