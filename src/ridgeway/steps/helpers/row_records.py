"""What became of each row. Light to import, for the stages that only read these records."""

from dataclasses import field
from typing import Literal, TypeAlias

from ridgeway.numerics.arrays import Indices, Vector
from ridgeway.numerics.folds import Scheme
from ridgeway.runtime.records import record
from ridgeway.steps.helpers.findings import Finding

NO_FOLD = -1

Method: TypeAlias = Literal["stable", "shuffle", "time", "column"]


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


@record
class Outliers:
    """Each outlier row, with its most extreme column (a position in the rule's) and z there."""

    rule: OutlierRule
    rows: Indices
    columns: Indices
    z: Vector


@record
class Split:
    """Each row's role, folds and block, in the narrowest integers that hold them."""

    roles: Indices
    # (repeats, rows). Outliers have folds too: they are never fitted, but are predicted.
    folds: Indices
    blocks: Indices
    row_counts: RowCounts
