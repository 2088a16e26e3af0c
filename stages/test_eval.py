"""Score least squares and ridge on the test rows."""

from ridgeway.project import paths, store
from ridgeway.project.row_files import read_split, read_table
from ridgeway.project.stage import stage
from ridgeway.report import console
from ridgeway.steps.metrics import test_metrics
from ridgeway.steps.results import Scaler
from ridgeway.steps.scoring import score_on_test_rows
from ridgeway.terminal import say

with stage("test_eval"):
    scaler = store.read(paths.SCALER, Scaler)
    models = store.read_models(["linear", "ridge"])
    tests = score_on_test_rows(read_table(), read_split(), scaler, models)
    store.write(paths.RIDGE_TEST, tests)
    store.write_metrics("test", test_metrics(tests))
    say(*console.test_scores(test_metrics(tests)))
