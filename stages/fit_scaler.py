"""Learn means, fill values, clip limits and levels from the training rows, and check those rows."""

from ridgeway.project.stage import stage
from ridgeway.report import console
from ridgeway.runtime.terminal import say
from ridgeway.steps.fit_scaler import fit_scaler

with stage("fit_scaler") as run:
    fit_scaler(run)
    say(*console.preprocessor(run.preprocessor))
