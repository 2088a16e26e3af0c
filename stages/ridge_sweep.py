"""Score every degree and ridge alpha on the validation folds."""

from ridgeway.project import paths, store
from ridgeway.project.stage import stage
from ridgeway.project.summary_files import read_folds
from ridgeway.report import console
from ridgeway.steps.metrics import sweep_metrics
from ridgeway.steps.results import Scaler
from ridgeway.steps.ridge import sweep_ridge
from ridgeway.terminal import say

with stage("ridge_sweep") as settings:
    curves = sweep_ridge(read_folds(), store.read(paths.SCALER, Scaler).degrees, settings.ridge)
    store.write(paths.RIDGE_CURVES, curves)
    store.write_metrics("ridge_sweep", sweep_metrics(curves))
    say(*console.sweep(curves))
