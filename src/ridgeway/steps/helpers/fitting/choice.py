"""Choosing a family's candidate and alpha from its sweeps."""

from typing import NamedTuple

from ridgeway.model.schema import Family
from ridgeway.numerics.candidate import Candidate
from ridgeway.numerics.solvers.dispatch import degrees_of_freedom
from ridgeway.numerics.validation.folds import AnyFolds
from ridgeway.numerics.validation.selection import Rule, pick_simplest
from ridgeway.numerics.validation.sweep import Sweep


class Choice(NamedTuple):
    """What to fit for one family."""

    family: Family
    candidate: Candidate
    alpha: float
    l1_ratio: float
    open_end: int = 0
    alpha_by_seed: tuple[tuple[int, float], ...] = ()
    # If it is relaxed, the penalised fit's share.
    blend: float | None = None


def choose(
    family: Family, sweeps: list[Sweep], seeds: tuple[int, ...], rule: Rule, folds: AnyFolds
) -> tuple[Choice, Sweep, int]:
    """Return the choice, its sweep and its place there.

    By the rule `best`, sweeps compete at their best alphas. By `one_se`, the fit with the fewest
    degrees of freedom wins, among those within one standard error of that winner.
    """
    scores = [own.score(own.pick("best")) for own in sweeps]
    best = pick_simplest(scores, [own.candidate.complexity for own in sweeps])
    won, index = sweeps[best], sweeps[best].pick(rule)
    if rule == "one_se":
        reach = scores[best].reach
        rivals = [(own, own.last_within(reach)) for own in sweeps if own is not won]
        won, index = min(
            [(won, index), *((own, at) for own, at in rivals if at is not None)],
            key=lambda rival: freedom_at(folds, _choice(family, *rival)),
        )
    by_seed = tuple(
        (seed, float(won.alphas[won.pick(rule, slice(repeat, repeat + 1))]))
        for repeat, seed in enumerate(seeds)
    )
    return _choice(family, won, index)._replace(alpha_by_seed=by_seed), won, index


def freedom_at(folds: AnyFolds, choice: Choice) -> float:
    """Return a choice's effective degrees of freedom, rounded so that equal ones tie."""
    problem = folds.training.problem(choice.candidate)
    return round(degrees_of_freedom(problem, choice.alpha, choice.l1_ratio, choice.blend), 3)


def _choice(family: Family, sweep: Sweep, index: int) -> Choice:
    alpha = float(sweep.alphas[index])
    return Choice(family, sweep.candidate, alpha, sweep.l1_ratio, sweep.open_end, blend=sweep.blend)
