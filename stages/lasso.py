"""Sweep, pick and score the lasso and the elastic net on the same folds."""

from ridgeway.project import paths, store
from ridgeway.project.row_files import read_split, read_table
from ridgeway.project.stage import stage
from ridgeway.project.summary_files import read_inputs
from ridgeway.report import console
from ridgeway.report.plot_data import coefficient_paths, lasso_scores
from ridgeway.steps.lasso import select_lasso
from ridgeway.steps.metrics import lasso_metrics
from ridgeway.steps.scoring import score_on_test_rows
from ridgeway.terminal import say

with stage("lasso") as settings:
    inputs = read_inputs()
    curves, (models, validations) = select_lasso(inputs, settings.lasso, settings.select)
    tests = score_on_test_rows(read_table(), read_split(), inputs.scaler, models)
    store.write_models(models, "lasso", "elastic_net")
    store.write(paths.LASSO_CURVES, curves)
    store.write(paths.LASSO_VALIDATION, validations)
    store.write(paths.LASSO_TEST, tests)
    store.write(paths.PLOTS / "lasso_sweep.json", lasso_scores(curves))
    store.write(paths.PLOTS / "lasso_paths.json", coefficient_paths([*models.values()], curves))
    store.write_metrics("lasso", lasso_metrics(models, validations, tests))
    for family, model in models.items():
        say(*console.sparse_choice(model, validations[family]))
