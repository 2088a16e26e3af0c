"""The choices that the evidence cannot make, and held-out rows do."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ridgeway.model.equation import expression_of
from ridgeway.model.schema import Limits
from ridgeway.model.summariser import seen_from
from ridgeway.numerics.arrays import Indices, Vector
from ridgeway.numerics.candidate import Shape
from ridgeway.runtime.parallel import thread_map
from ridgeway.search.examples import Examples, Holdout
from ridgeway.search.learned import Learned, along_time, richest, terms_of, with_effects
from ridgeway.search.scope import Scope
from ridgeway.search.search import search

# An option must cut the held-out squared error by this factor to displace the default.
_MARGIN = 1.01
# The gain in held-out log likelihood that noise reaches about one time in a hundred. On fewer rows
# than these it would take too large a share of the variance to pass, and so no more is asked.
_LUCK, _FEW_ROWS = 3.0, 60
# A table is wide if it has this many inputs, and no more than this many rows for each.
_MANY_INPUTS, _ROWS_PER_INPUT = 20, 10
# What counts against a trend alone, a trend with a curve, and a curve alone.
_TIME_MARGINS = 1.0, 1.05, 1.3


def search_each(
    scope: Scope, examples: Examples, holdouts: Sequence[Holdout]
) -> list[dict[Shape, Learned]]:
    """Search each holdout's training rows."""

    def work(holdout: Holdout) -> dict[Shape, Learned]:
        return search(scope, *examples.take(holdout.training))

    return list(thread_map(work, holdouts, "Finding effects"))


def settle_time(scope: Scope, examples: Examples, holdouts: Sequence[Holdout]) -> Scope:
    """Give time a curve only if that wins on the later rows, and then a trend unless that loses.

    A curve can take part of a real trend and hold it at the last date. A trend can take part of
    a step long past, and carry it on.
    """
    if scope.time is None or scope.curves is not None:
        return scope
    options = replace(scope, time_bends=False), scope, replace(scope, time_trends=False)
    errors = []
    for option in options:
        additive = replace(option, interactions=())
        found = search_each(additive, examples, holdouts)
        errors.append(_held_errors(additive, examples, holdouts, found))
    # The folds count alike, so that one with a break in it does not settle the matter alone.
    losses = np.log(np.maximum(errors, 1e-300)).mean(axis=1) + np.log(_TIME_MARGINS)
    return options[int(np.argmin(losses))]


def time_interacts(
    scope: Scope,
    examples: Examples,
    holdouts: Sequence[Holdout],
    searches: Sequence[dict[Shape, Learned]],
) -> bool:
    """Tell whether the searches' interactions in time win on the later rows."""
    if scope.time is None:
        return False
    errors = [
        _held_error(scope, examples, holdouts, option)
        for option in ([*map(along_time, searches)], searches)
    ]
    return _MARGIN * errors[0] < errors[1]


def allow_for_width(scope: Scope, examples: Examples, holdouts: Sequence[Holdout]) -> Scope:
    """With few rows for each input, give the inputs one variance if that predicts better.

    A variance for each suits a few strong inputs, and one for all suits many weak ones.
    """
    if scope.variables.inputs < max(_MANY_INPUTS, len(examples.target) / _ROWS_PER_INPUT):
        return scope
    straight = replace(scope, curves=(), interactions=())
    shares = _wins(replace(straight, shares_variance=True), straight, examples, holdouts)
    return replace(scope, shares_variance=shares)


def allow_for_groups(
    scope: Scope, examples: Examples, holdouts: Sequence[Holdout], blocks: Indices
) -> Scope:
    """Count a group's rows as fewer than they are, if that predicts new groups better.

    The evidence takes rows as independent, so it would learn to tell groups apart.
    `blocks` keep the groups whole, so their sums show how far the errors go together.
    """
    learned = search(replace(scope, curves=(), interactions=()), *examples)["straight"]
    errors = examples.weights * _errors(scope, learned, examples, None)
    redundancy = float((np.bincount(blocks, errors) ** 2).sum() / max(errors @ errors, 1e-300))
    if redundancy < 1.5:
        return scope
    grouped = replace(scope, redundancy=redundancy)
    return grouped if _wins(grouped, scope, examples, holdouts) else scope


def finds_nothing(
    scope: Scope,
    examples: Examples,
    holdouts: Sequence[Holdout],
    searches: Sequence[dict[Shape, Learned]],
) -> bool:
    """Tell whether no shape predicts the held-out rows better than their mean does, but by luck."""
    target, weights = examples.target, examples.weights
    of_mean = sum(
        (target[held] - np.average(target[training], weights=weights[training])) ** 2
        @ weights[held]
        for training, held in holdouts
    )
    rows = sum(len(held) for _, held in holdouts) / scope.redundancy
    for count in range(1, 1 + max(map(len, searches))):
        simpler = [dict([*found.items()][:count]) for found in searches]
        error = _held_error(scope, examples, holdouts, simpler)
        if error < of_mean * np.exp(-2 * _LUCK / max(rows, _FEW_ROWS)):
            return False
    return True


def _wins(scope: Scope, other: Scope, examples: Examples, holdouts: Sequence[Holdout]) -> bool:
    errors = [
        _held_error(option, examples, holdouts, search_each(option, examples, holdouts))
        for option in (scope, other)
    ]
    return _MARGIN * errors[0] < errors[1]


def _held_error(
    scope: Scope,
    examples: Examples,
    holdouts: Sequence[Holdout],
    searches: Sequence[dict[Shape, Learned]],
) -> float:
    return float(np.sum(_held_errors(scope, examples, holdouts, searches)))


def _held_errors(
    scope: Scope,
    examples: Examples,
    holdouts: Sequence[Holdout],
    searches: Sequence[dict[Shape, Learned]],
) -> list[float]:
    """Return each holdout's weighted squared error, from its search's richest shape."""
    totals, time = [], scope.time
    for (training, held), found in zip(holdouts, searches, strict=True):
        last = None if time is None else (time, examples.rows.numbers[time, training].max())
        errors = _errors(scope, richest(found), examples.take(held), last)
        totals.append(float(errors**2 @ examples.weights[held]))
    return totals


def _errors(
    scope: Scope, learned: Learned, examples: Examples, time: tuple[int, float] | None
) -> Vector:
    design = with_effects(scope.straight.design, terms_of(learned.effects))
    expression = expression_of(design, learned.coef, learned.intercept, Limits(), "identity")
    return examples.target - seen_from(design.encoding, examples.rows, time).equation(expression)
