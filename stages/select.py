"""Pick the degree and alpha by validation error. Fit ridge, and least squares at that degree."""

from ridgeway.project.stage import stage
from ridgeway.report import console
from ridgeway.runtime.terminal import say
from ridgeway.steps.select import select

with stage("select") as run:
    select(run)
    say(*console.choice(run.ridge.validations["ridge"]))
