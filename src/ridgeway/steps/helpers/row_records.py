"""What became of each row. Light to import, for the stages that only read these records."""

from dataclasses import field
from enum import IntEnum
from typing import Literal, TypeAlias

from ridgeway.numerics.arrays import Indices, Vector
from ridgeway.numerics.validation.folds import Scheme
from ridgeway.runtime.records import record
from ridgeway.steps.helpers.findings import Finding

NO_FOLD = -1

Method: TypeAlias = Literal["stable", "content", "shuffle", "time", "column"]


class RowRole(IntEnum):
    """What becomes of a row. Those up to TEST are usable, and the rest are left out."""

    TRAIN = 0
    VALIDATION = 1
    TEST = 2
    OUTLIER = 3
    MISSING_TARGET = 4
    MISSING_WEIGHT = 5
    ZERO_WEIGHT = 6
    MISSING_TIME = 7


ROLE_NAMES = tuple(role.name.lower() for role in RowRole)


@record
class OutlierRule:
    """Which cells are too extreme to train on, and which values stand for a gap."""

    # With a number in `outliers.z`: that number, and the columns that it applies to.
    z: float | None
    columns: tuple[str, ...]
    mean: Vector
    deviation: Vector
    # For each feature that has any, the values that mean "missing", such as -999.
    codes: dict[str, tuple[float, ...]] = field(default_factory=dict)
    # With `outliers.z: auto`: the least and most that is not wild, in each column that has a wild
    # cell. None with any other setting.
    limits: dict[str, tuple[float, float]] | None = None

    @property
    def checked(self) -> tuple[str, ...]:
        """The columns in which a cell can make its row an outlier."""
        return self.columns if self.limits is None else tuple(self.limits)


@record
class RowCounts:
    """What became of every row and column, and the split that was made."""

    rows: dict[str, int]
    skipped_lines: dict[str, int]
    # For each reason to leave rows out, the first few in words. They count from 1 here.
    examples: dict[str, tuple[str, ...]]
    features: tuple[str, ...]
    left_out_columns: dict[str, str]
    outlier_rule: OutlierRule
    time_column: str | None
    scheme: Scheme
    fold_seeds: tuple[int, ...]
    findings: tuple[Finding, ...]
    # `split.method` and `split.column`, with `auto` settled.
    method: Method = "stable"
    column: str | None = None
    # What the test rows can tell, and how to ask the other question.
    question: str = ""
    # How many groups of rows were kept together, if `column` repeats.
    groups: int | None = None
    # The user named no seeds, so a costly model may use the first repeat alone.
    fold_seeds_are_automatic: bool = False
    # What the reader guessed about the columns, for the report.
    guesses: tuple[str, ...] = ()


@record
class Outliers:
    """Each outlier row, with its most extreme cell."""

    rule: OutlierRule
    rows: Indices
    # Positions in `rule.checked`.
    columns: Indices
    values: Vector
    # NaN for a wild cell, which is not judged by its z.
    z: Vector
    findings: tuple[Finding, ...]


@record
class Split:
    """Each row's role, folds and block, in the narrowest integers that hold them."""

    roles: Indices
    # (repeats, rows). Outliers have folds too: they are never fitted, but are predicted.
    folds: Indices
    blocks: Indices
    row_counts: RowCounts
