"""Give each row a role and its folds."""

from ridgeway.project.stage import stage
from ridgeway.report import console
from ridgeway.runtime.terminal import say
from ridgeway.steps.split import split

with stage("split") as run:
    split(run)
    say(*console.split(run.row_counts))
