"""Write the report: one page that works offline."""

from ridgeway.files import write_bytes
from ridgeway.numerics.sweep import Curve
from ridgeway.project import paths, store
from ridgeway.project.stage import stage
from ridgeway.report.page import Run, render_page
from ridgeway.steps.metrics import Metrics
from ridgeway.steps.results import Account, Finding
from ridgeway.terminal import say

with stage("report"):
    validations = store.read_validations()
    run = Run(
        store.read(paths.ACCOUNT, Account),
        store.read(paths.RIDGE_CURVES, list[Curve]) + store.read(paths.LASSO_CURVES, list[Curve]),
        store.read_models(validations),
        validations,
        store.read_tests(),
        store.read(paths.metrics("best"), Metrics),
        store.read(paths.FINDINGS, list[Finding]),
    )
    write_bytes(paths.REPORT, render_page(run).encode())
    say(f"The report is {paths.REPORT}.")
