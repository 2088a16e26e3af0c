"""Name the rows with an extreme value."""

from ridgeway.project.row_files import read_table, write_outliers
from ridgeway.project.stage import stage
from ridgeway.report import console
from ridgeway.steps.outliers import find_outliers
from ridgeway.terminal import say

with stage("remove_outliers") as settings:
    outliers = find_outliers(read_table(), settings.outliers, settings.split)
    write_outliers(outliers)
    say(console.outliers(outliers.rule, len(outliers.rows)))
