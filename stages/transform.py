"""Expand the terms a few rows at a time, and summarise each fold, and then every usable row."""

from ridgeway.project.stage import stage
from ridgeway.report import console
from ridgeway.runtime.terminal import say
from ridgeway.steps.final_summary import final_summary
from ridgeway.steps.transform import transform

with stage("transform") as run:
    transform(run)
    say(*console.terms(run.preprocessor, run.effects))
    del run.folds  # They are written, and can be large.
    final_summary(run)
