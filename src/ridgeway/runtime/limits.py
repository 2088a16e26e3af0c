"""Sizes past which input is refused. docs/params.md states them."""

TERMS = 100_000
DEGREE = 10
FOLDS = 1_000
FOLD_SEEDS = 20
ALPHAS = 1_000
L1_RATIOS = 10
KEPT_LEVELS = 20_000
DISTINCT_LEVELS = 200_000
SUMMARY_BYTES = 2 * 2**30
WORKBOOK_BYTES = 2**30
WORKBOOK_CELLS = 30_000_000
# Squares of sums of such values still fit in a float.
MAGNITUDE = 1e100
