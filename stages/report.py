"""Write the report, one page that works offline, and what `dvc plots` draws."""

from ridgeway.project import paths
from ridgeway.project.stage import stage
from ridgeway.project.storage import store
from ridgeway.report.page import render_page
from ridgeway.report.plot_data import coefficient_paths, effect_records, lasso_scores
from ridgeway.report.subject import Subject
from ridgeway.runtime.files import write_bytes
from ridgeway.runtime.terminal import say

with stage("report") as run:
    subject = Subject.of(run)
    write_bytes(paths.REPORT, render_page(subject).encode())
    plots = {
        "effects": effect_records(subject),
        "ridge_paths": coefficient_paths([run.ridge.models["ridge"]], run.ridge_sweeps),
        "lasso_paths": coefficient_paths([*run.lasso.models.values()], run.lasso_sweeps),
        "lasso_sweep": lasso_scores(run.lasso_sweeps),
    }
    for name, records in plots.items():
        store.write(paths.PLOTS / f"{name}.json", records)
    say(f"The report is {paths.REPORT}.")
