"""Learn means, fill values, clip limits and levels from the training rows, and check those rows."""

from ridgeway.project import paths, store
from ridgeway.project.row_files import read_split, read_table
from ridgeway.project.stage import stage
from ridgeway.project.summary_files import write_sample
from ridgeway.report import console
from ridgeway.steps.checks import check_data
from ridgeway.steps.scaler import fit_scaler
from ridgeway.terminal import say

with stage("fit_scaler") as settings:
    scaler, sample = fit_scaler(read_table(), read_split(), settings.transform)
    store.write(paths.SCALER, scaler)
    write_sample(sample)
    store.write(paths.DATA_FINDINGS, check_data(scaler, sample))
    say(*console.scaler(scaler))
