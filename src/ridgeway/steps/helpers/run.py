"""What the steps hand to each other."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # A stage loads only the libraries that its own step needs.
    from ridgeway.model.fitted import Model
    from ridgeway.model.schema import Family
    from ridgeway.numerics.solvers.problem import Fit
    from ridgeway.numerics.validation.folds import AnyFolds
    from ridgeway.numerics.validation.sweep import Sweep
    from ridgeway.settings.sections import Settings
    from ridgeway.steps.helpers.findings import Finding
    from ridgeway.steps.helpers.metrics import Metrics
    from ridgeway.steps.helpers.results import Effects, Inputs, Preprocessor, Refits, TestErrors
    from ridgeway.steps.helpers.row_records import Outliers, RowCounts, Split
    from ridgeway.steps.helpers.rows.placement import Placement
    from ridgeway.steps.helpers.sample import Sample
    from ridgeway.table.partitions import Table


class Run:
    """One run of the pipeline. Each step reads some attributes and sets others.

    `api.fit` keeps them in memory. A stage uses a subclass that keeps them in files.
    """

    table: "Table"
    # Never stored: it only spares `split` some work that `remove_outliers` has just done.
    placement: "Placement | None" = None
    outliers: "Outliers"
    split: "Split"
    row_counts: "RowCounts"
    preprocessor: "Preprocessor"
    sample: "Sample"
    data_findings: "tuple[Finding, ...]"
    effects: "Effects"
    folds: "AnyFolds"
    ridge_sweeps: "list[Sweep]"
    ridge: "Refits"
    ridge_tests: "dict[Family, TestErrors]"
    # A straight line, for the report to compare with. Its fit is None if `linear` is that line.
    straight_fit: "Fit | None"
    straight_test: "TestErrors"
    lasso_sweeps: "list[Sweep]"
    lasso: "Refits"
    lasso_tests: "dict[Family, TestErrors]"
    best: "Family"
    best_model: "Model"
    findings: "tuple[Finding, ...]"
    final_inputs: "Inputs"
    final: "Model"

    def __init__(self, settings: "Settings") -> None:
        self.settings = settings
        # Keyed like the files in metrics/.
        self.metrics: dict[str, Metrics | list[Metrics]] = {}
