"""Pick the degree and alpha by validation error. Fit ridge, and least squares at that degree."""

from ridgeway.project import paths
from ridgeway.project.stage import stage
from ridgeway.project.storage import store
from ridgeway.report import console
from ridgeway.report.plot_data import coefficient_paths
from ridgeway.runtime.terminal import say
from ridgeway.steps.select import select

with stage("select") as run:
    select(run)
    store.write(
        paths.PLOTS / "ridge_paths.json",
        coefficient_paths([run.ridge.models["ridge"]], run.ridge_sweeps),
    )
    say(*console.choice(run.ridge.validations["ridge"]))
