"""Sweep, pick and score the lasso and the elastic net on the same folds."""

from ridgeway.project.stage import stage
from ridgeway.report import console
from ridgeway.runtime.terminal import say
from ridgeway.steps.lasso import lasso

with stage("lasso") as run:
    lasso(run)
    for family, model in run.lasso.models.items():
        say(*console.sparse_choice(model, run.lasso.validations[family]))
