"""Write the report: one page that works offline."""

from ridgeway.project import paths
from ridgeway.project.stage import stage
from ridgeway.project.storage import store
from ridgeway.report.page import Run, render_page
from ridgeway.runtime.files import write_bytes
from ridgeway.runtime.terminal import say
from ridgeway.steps.helpers.metrics import Metrics

with stage("report") as run:
    shown = Run(
        run.row_counts,
        run.ridge_sweeps + run.lasso_sweeps,
        run.ridge.models | run.lasso.models,
        run.ridge.validations | run.lasso.validations,
        run.ridge_tests | run.lasso_tests,
        store.read(paths.metrics("best"), Metrics),
        run.findings,
    )
    write_bytes(paths.REPORT, render_page(shown).encode())
    say(f"The report is {paths.REPORT}.")
