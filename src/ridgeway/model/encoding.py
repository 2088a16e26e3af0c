"""How columns become a model's variables: filling, clipping, and indicators for levels."""

from dataclasses import field

import numpy as np

from ridgeway.numerics.arrays import Indices, Mask, Matrix, Vector
from ridgeway.numerics.polynomial import term_names
from ridgeway.runtime.records import record

UNSEEN = -1
MISSING_LEVEL = ""

# The levels that a date gives, besides its place in time.
CALENDAR = {
    "weekday": ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"),
    "month": ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"),
    "hour": tuple(str(hour) for hour in range(24)),
}


@record
class Category:
    """A column of levels, or a part of a date. Each level has an indicator."""

    column: str
    # A key of CALENDAR, or '' for the column's own values.
    part: str
    levels: tuple[str, ...]
    # Each indicator's share of the training rows. One more than the levels if rare ones are pooled.
    shares: Vector
    has_numeric_levels: bool
    # Whether 'north' is the level 'North'.
    ignores_case: bool

    @property
    def name(self) -> str:
        """Its column's name or, for a part of a date, one such as 'sold weekday'."""
        return f"{self.column} {self.part}" if self.part else self.column

    @property
    def is_pooled(self) -> bool:
        """Whether its rare levels share a last indicator."""
        return len(self.shares) > len(self.levels)

    @property
    def indicator_names(self) -> list[str]:
        """Each indicator's printed name, such as 'town=Ash'."""
        levels = [level or "(missing)" for level in self.levels] + ["(other)"] * self.is_pooled
        return [f"{self.name}={level}" for level in levels]

    def indicators(self, codes: Indices) -> Matrix:
        """Return the indicators of rows with these codes, shape (indicators, rows)."""
        block: Matrix = (np.arange(len(self.shares))[:, None] == codes).astype(np.float64)
        if self.is_pooled:
            block[-1, codes == UNSEEN] = 1.0
        else:
            block[:, codes == UNSEEN] = self.shares[:, None]
        return block

    def effects(self, coef: Vector) -> Vector:
        """Return each indicator's coefficient and, last, the effect of an unseen level.

        That is the pooled levels' effect, or else the average. Zero would be some level's own
        effect whenever the lasso drops that level.
        """
        return np.append(coef, coef[-1] if self.is_pooled else self.shares @ coef)


@record
class Rows:
    """Some rows' inputs, compactly: NaN marks a missing number, and UNSEEN an unknown level."""

    numbers: Matrix  # (inputs, rows)
    codes: Indices  # (categories, rows)
    # For each input that has a missing code, the rows whose gap was written as one.
    coded_gaps: dict[int, Mask] = field(default_factory=dict)

    def __len__(self) -> int:
        return int(self.numbers.shape[1])

    def take(self, positions: Indices) -> "Rows":
        """Return the rows at these positions, without `coded_gaps`."""
        return Rows(self.numbers.take(positions, axis=1), self.codes.take(positions, axis=1))

    def __getitem__(self, span: slice) -> "Rows":
        coded_gaps = {index: own[span] for index, own in self.coded_gaps.items()}
        return Rows(self.numbers[:, span], self.codes[:, span], coded_gaps)


@record
class Encoding:
    """All of it is learned from training rows. The arrays have an entry for each input."""

    inputs: tuple[str, ...]
    # Inputs that are dates, in days since 1970.
    dates: tuple[str, ...]
    booleans: tuple[str, ...]
    # For inputs that were written with one, such as 'kg' or '%'.
    units: dict[str, str]
    fill: Vector
    low: Vector
    high: Vector
    clip_low: Vector | None
    clip_high: Vector | None
    # Positions of the inputs that have an indicator for being missing.
    flagged: tuple[int, ...]
    categories: tuple[Category, ...]
    # For each input that has any, the numbers that stand for a gap, such as -999.
    missing_codes: dict[str, tuple[float, ...]] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        """The table's columns that it reads, each once."""
        return list(dict.fromkeys([*self.inputs, *(kind.column for kind in self.categories)]))

    @property
    def indicator_columns(self) -> list[str]:
        """The column behind each indicator."""
        of_levels = [kind.column for kind in self.categories for _ in kind.shares]
        return of_levels + [self.inputs[index] for index in self.flagged]

    def term_names(self, degree: int) -> tuple[str, ...]:
        """Return the printed names of a polynomial's terms, then the levels', then the gaps'."""
        levels = [name for kind in self.categories for name in kind.indicator_names]
        flags = [f"{self.inputs[index]}=(missing)" for index in self.flagged]
        return (*term_names(self.inputs, degree), *levels, *flags)

    def clip_limits(self, degree: int) -> tuple[Vector, Vector] | None:
        """Return the limits for a model of this degree. A straight line needs none."""
        if degree == 1 or self.clip_low is None or self.clip_high is None:
            return None
        return self.clip_low, self.clip_high

    def prepared(self, rows: Rows, degree: int) -> Matrix:
        """Return the inputs, filled and clipped for a model of this degree. It may be no copy."""
        values = rows.numbers
        if (is_gap := np.isnan(values)).any():
            values = np.where(is_gap, self.fill[:, None], values)
        if limits := self.clip_limits(degree):
            values = np.minimum(values, limits[1][:, None])
            np.maximum(values, limits[0][:, None], out=values)
        return values

    def flags(self, rows: Rows) -> Matrix:
        """Return the indicators of missing numbers, shape (flagged inputs, rows)."""
        return np.isnan(rows.numbers[list(self.flagged)]).astype(np.float64)

    def indicators(self, rows: Rows) -> list[Matrix]:
        """Return the blocks of indicators, each (indicators, rows)."""
        pairs = zip(self.categories, rows.codes, strict=True)
        return [*(kind.indicators(codes) for kind, codes in pairs), self.flags(rows)]
