"""Name the rows with an extreme value."""

from ridgeway.project.stage import stage
from ridgeway.report import console
from ridgeway.runtime.terminal import say
from ridgeway.steps.remove_outliers import remove_outliers

with stage("remove_outliers") as run:
    remove_outliers(run)
    say(console.outliers(run.outliers.rule, len(run.outliers.rows)))
