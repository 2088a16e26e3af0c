"""Write the report, one page that works offline, and the effects for `dvc plots`."""

from ridgeway.project import paths
from ridgeway.project.stage import stage
from ridgeway.project.storage import store
from ridgeway.report.page import render_page
from ridgeway.report.plot_data import effect_records
from ridgeway.report.subject import Subject
from ridgeway.runtime.files import write_bytes
from ridgeway.runtime.terminal import say

with stage("report") as run:
    subject = Subject.of(run)
    write_bytes(paths.REPORT, render_page(subject).encode())
    store.write(paths.PLOTS / "effects.json", effect_records(subject))
    say(f"The report is {paths.REPORT}.")
