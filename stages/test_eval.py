"""Score least squares and ridge on the test rows."""

from ridgeway.project.stage import stage
from ridgeway.report import console
from ridgeway.runtime.terminal import say
from ridgeway.steps.helpers.metrics import test_metrics
from ridgeway.steps.test_eval import test_eval

with stage("test_eval") as run:
    test_eval(run)
    say(*console.test_scores(test_metrics(run.ridge_tests)))
