"""Pick among the families by validation error, compare them, and gather the findings."""

from ridgeway.model.file import write_model
from ridgeway.project import paths, store
from ridgeway.project.stage import stage
from ridgeway.report import console
from ridgeway.steps.choose import choose_model
from ridgeway.steps.metrics import best_metrics, block_metrics, test_metrics
from ridgeway.steps.results import Account, Finding
from ridgeway.terminal import say

with stage("choose_model"):
    validations, tests = store.read_validations(), store.read_tests()
    models = store.read_models(validations)
    earlier = store.read(paths.DATA_FINDINGS, tuple[Finding, ...])
    earlier += store.read(paths.ACCOUNT, Account).findings
    best, findings = choose_model(models, validations, tests, earlier)
    write_model(paths.model("best"), models[best])
    store.write(paths.FINDINGS, findings)
    store.write_metrics("best", best_metrics(best, validations, tests, len(findings)))
    store.write_metrics("blocks", block_metrics(validations[best], tests[best]))
    say(*console.families(best, validations, test_metrics(tests)), *console.findings(findings))
