"""Choosing a family's candidate and alpha from its sweeps."""

from typing import NamedTuple

from ridgeway.model.schema import Family
from ridgeway.numerics.candidate import Candidate
from ridgeway.numerics.selection import pick_simplest
from ridgeway.numerics.sweep import Sweep
from ridgeway.settings.sections import SelectSettings


class Choice(NamedTuple):
    """What to fit for one family."""

    family: Family
    candidate: Candidate
    alpha: float
    l1_ratio: float
    open_end: int = 0
    alpha_by_seed: tuple[tuple[int, float], ...] = ()


def choose(
    family: Family, sweeps: list[Sweep], seeds: tuple[int, ...], settings: SelectSettings
) -> tuple[Choice, Sweep, int]:
    """Return the choice, its sweep and its place there. Sweeps compete at their best alphas."""
    scores = [own.score(own.pick("best")) for own in sweeps]
    won = sweeps[pick_simplest(scores, [own.candidate.complexity for own in sweeps])]
    index = won.pick(settings.rule)
    by_seed = tuple(
        (seed, float(won.alphas[won.pick(settings.rule, slice(repeat, repeat + 1))]))
        for repeat, seed in enumerate(seeds)
    )
    alpha = float(won.alphas[index])
    return Choice(family, won.candidate, alpha, won.l1_ratio, won.open_end, by_seed), won, index
