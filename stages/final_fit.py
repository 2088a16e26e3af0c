"""Fit the chosen model again on every usable row. It is the one that `predict` uses."""

from ridgeway.project import paths
from ridgeway.project.stage import stage
from ridgeway.report import console
from ridgeway.runtime.terminal import say
from ridgeway.steps.final_fit import final_fit

with stage("final_fit") as run:
    final_fit(run)
    say(
        *console.final(
            run.final, run.best_model, run.final_inputs.preprocessor, paths.model("final")
        )
    )
