"""Expand the terms a few rows at a time, and summarise each fold."""

from ridgeway.project import paths, store
from ridgeway.project.row_files import read_split, read_table
from ridgeway.project.stage import stage
from ridgeway.project.summary_files import write_folds
from ridgeway.report import console
from ridgeway.steps.results import Scaler
from ridgeway.steps.transform import summarise_folds
from ridgeway.terminal import say

with stage("transform"):
    scaler = store.read(paths.SCALER, Scaler)
    write_folds(summarise_folds(read_table(), read_split(), scaler))
    say(*console.terms(scaler))
