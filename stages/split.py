"""Give each row a role and its folds."""

from ridgeway.project import store
from ridgeway.project.row_files import read_outliers, read_table, write_split
from ridgeway.project.stage import stage
from ridgeway.report import console
from ridgeway.steps.metrics import data_metrics
from ridgeway.steps.split import split_rows
from ridgeway.terminal import say

with stage("split") as settings:
    split = split_rows(read_table(), read_outliers(), settings.outliers, settings.split)
    write_split(split)
    store.write_metrics("data", data_metrics(split.account))
    say(*console.split(split.account))
