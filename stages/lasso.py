"""Sweep, pick and score the lasso and the elastic net on the same folds."""

from ridgeway.project import paths
from ridgeway.project.stage import stage
from ridgeway.project.storage import store
from ridgeway.report import console
from ridgeway.report.plot_data import coefficient_paths, lasso_scores
from ridgeway.runtime.terminal import say
from ridgeway.steps.lasso import lasso

with stage("lasso") as run:
    lasso(run)
    store.write(paths.PLOTS / "lasso_sweep.json", lasso_scores(run.lasso_sweeps))
    store.write(
        paths.PLOTS / "lasso_paths.json",
        coefficient_paths([*run.lasso.models.values()], run.lasso_sweeps),
    )
    for family, model in run.lasso.models.items():
        say(*console.sparse_choice(model, run.lasso.validations[family]))
