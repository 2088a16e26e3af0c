"""Find the target's scale, the curves and the interactions, and learn a penalty for each."""

from ridgeway.project.stage import stage
from ridgeway.report import console
from ridgeway.runtime.terminal import say
from ridgeway.steps.find_effects import find_effects

with stage("find_effects") as run:
    find_effects(run)
    say(*console.effects(run.effects, run.preprocessor))
