"""What became of each row. Light to import, for the stages that only read these records."""

from ridgeway.numerics.arrays import Indices, Vector
from ridgeway.numerics.folds import Scheme
from ridgeway.runtime.records import record
from ridgeway.steps.helpers.findings import Finding

NO_FOLD = -1


@record
class OutlierRule:
    """The limits that the outlier rule sets, for the columns that it applies to."""

    z: float | None
    columns: tuple[str, ...]
    mean: Vector
    deviation: Vector


@record
class RowCounts:
    """What became of every row and column."""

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


@record
class Outliers:
    """Each outlier row, with its most extreme column (a position in the rule's) and z there."""

    rule: OutlierRule
    rows: Indices
    columns: Indices
    z: Vector


@record
class Split:
    roles: Indices
    # (repeats, rows). Outliers have folds too: they are never fitted, but are predicted.
    folds: Indices
    blocks: Indices
    row_counts: RowCounts
