"""Score every degree and ridge alpha on the validation folds."""

from ridgeway.project.stage import stage
from ridgeway.report import console
from ridgeway.runtime.terminal import say
from ridgeway.steps.ridge_sweep import ridge_sweep

with stage("ridge_sweep") as run:
    ridge_sweep(run)
    say(*console.sweep(run.ridge_sweeps, run.effects.target_scale))
