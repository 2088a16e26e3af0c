"""Expand the terms a few rows at a time, and summarise each fold."""

from ridgeway.project.stage import stage
from ridgeway.report import console
from ridgeway.runtime.terminal import say
from ridgeway.steps.transform import transform

with stage("transform") as run:
    transform(run)
    say(*console.terms(run.preprocessor, run.effects))
