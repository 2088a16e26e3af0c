"""Pick the degree and alpha by validation error. Fit ridge, and least squares at that degree."""

from ridgeway.numerics.sweep import Curve
from ridgeway.project import paths, store
from ridgeway.project.stage import stage
from ridgeway.project.summary_files import read_inputs
from ridgeway.report import console
from ridgeway.report.plot_data import coefficient_paths
from ridgeway.steps.metrics import select_metrics
from ridgeway.steps.ridge import select_ridge
from ridgeway.terminal import say

with stage("select") as settings:
    curves = store.read(paths.RIDGE_CURVES, list[Curve])
    models, validations = select_ridge(read_inputs(), curves, settings.select)
    store.write_models(models, "linear", "ridge")
    store.write(paths.RIDGE_VALIDATION, validations)
    store.write(paths.PLOTS / "ridge_paths.json", coefficient_paths([models["ridge"]], curves))
    store.write_metrics("select", select_metrics(validations))
    say(*console.choice(validations["ridge"]))
