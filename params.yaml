# The textbook's example: a polynomial in three columns. docs/params.md describes every key.
# Edit a value and run `dvc repro`. Only the stages that it affects run again.
# Put quotes around dates, which DVC cannot read bare.

data:
  # CSV, TSV, xlsx, xls, Parquet, or a folder of Parquet files.
  path: data/raw/boston.csv
  # The column to predict.
  target: medv
  # The columns to predict from, or auto.
  features: [rm, ptratio, lstat]
  # Numeric codes to treat as levels. Text always is.
  categorical: []
  # Each column keeps this many of its commonest levels. The rest are pooled.
  max_levels: 100
  # Features whose own effect is never shrunk.
  unpenalized: []
  # A column of row weights. A weight of 2 counts as the row twice.
  weight: null
  # How to read the file. null infers it, and the ingest stage says what it found.
  encoding: null
  separator: null
  decimal: null
  # dmy, mdy or ymd, for dates such as 01/02/2024.
  date_order: null
  header_row: null
  sheet: null
  # Values that mean "missing", besides blanks, NA and the like.
  missing: []

outliers:
  # Do not train on rows with a value this many standard deviations out.
  # auto takes only isolated wild cells, and null keeps every row.
  z: 3.0
  # train: test rows are neither looked at nor dropped. all: clean the whole table first.
  scope: train

split:
  # stable, shuffle, time, column, or auto to choose by the table's IDs and dates.
  method: stable
  # stable: an ID or a group to keep together. time: the time. column: marks the test rows.
  column: null
  # With method column, the value that marks a test row.
  test_value: null
  seed: 0
  test_size: 0.3
  # null uses one validation set, of validation_size.
  folds: 5
  # The rows are cut into folds once for each seed.
  fold_seeds: [0, 1, 2]
  validation_size: 0.3

transform:
  # 2 adds squares and products of the numeric features. Validation picks among the degrees.
  # auto fits effects instead.
  degrees: [2]
  # From degree 2, hold inputs between this training quantile and its opposite.
  # 0 is the training range, and null turns it off.
  clip: 0.0
  # The scale to fit the target on: identity, sqrt, log or auto.
  target: identity

# Unused while transform.degrees is a list. Set it and transform.target to auto for effects.
effects:
  # auto, or a list of columns.
  curves: auto
  # auto, or a list such as [[rm, lstat]].
  interactions: auto

ridge:
  # A list, {min: 0.01, max: 1000, count: 50} on a log scale, or auto.
  alphas: [0, 0.1, 1, 10, 100]

select:
  # best, or one_se: the simplest fit within one standard error of the best.
  rule: best
  # With one validation set, fit the chosen model on it too.
  refit: true

lasso:
  # As for ridge.
  alphas: auto
  # 1 is the lasso. The others are elastic nets.
  l1_ratios: [1.0, 0.5]
