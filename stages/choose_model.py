"""Pick a family by validation error, gather the findings, and fit it again to every usable row."""

from ridgeway.project import paths
from ridgeway.project.stage import stage
from ridgeway.report import console
from ridgeway.runtime.terminal import say
from ridgeway.steps.choose_model import choose_model
from ridgeway.steps.final_fit import final_fit
from ridgeway.steps.helpers.metrics import test_metrics

with stage("choose_model") as run:
    choose_model(run)
    validations = run.ridge.validations | run.lasso.validations
    say(*console.families(run.best, validations, test_metrics(run.ridge_tests | run.lasso_tests)))
    say(console.top_columns((run.ridge.models | run.lasso.models)[run.best]))
    say(*console.findings(run.findings))
    final_fit(run)
    all_rows = run.final_inputs.preprocessor
    say(*console.final(run.final, run.best_model, all_rows, paths.model("final")))
