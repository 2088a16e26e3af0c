"""Training sets as unions of fold summaries, each with the folds that it is scored on."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Literal, TypeAlias, TypeVar

import numpy as np

from ridgeway.numerics.arrays import Matrix
from ridgeway.numerics.moments import pool
from ridgeway.numerics.problem import CoefPath, Problem, squared_errors
from ridgeway.numerics.summary import Summary, merge, restandardise
from ridgeway.runtime.parallel import thread_map

R = TypeVar("R")

# rotating: each fold is held out from all the others.
# forward: each fold after the first is held out from the earlier ones.
# holdout: fold 0 trains; the others are one validation set, in parts for its standard error.
Scheme: TypeAlias = Literal["rotating", "forward", "holdout"]

# Training sets are kept between sweeps up to the first size, and their decompositions too (which
# take several times as much) up to the second.
_KEEP_TRAINING_BYTES, _KEEP_ALL_BYTES = 400 * 2**20, 100 * 2**20


class CVSplit:
    """One training set, and the folds held out from it."""

    def __init__(self, parts: Sequence[Summary], repeat: int, held: dict[int, Summary]) -> None:
        self._parts, self.repeat, self.held = parts, repeat, held
        self._problems: dict[int, Problem] = {}
        self._training: Summary | None = None
        self._held_factors: list[Matrix] = []

    @property
    def training(self) -> Summary:
        # Not a cached_property, which before Python 3.12 makes threads take turns.
        if self._training is None:
            self._training = merge(self._parts)
        return self._training

    def problem(self, degree: int) -> Problem:
        if degree not in self._problems:
            self._problems[degree] = Problem(self.training, degree)
        return self._problems[degree]

    def forget_problems(self) -> None:
        self._problems, self._held_factors = {}, []

    def held_errors(self, path: CoefPath, degree: int) -> Matrix:
        """Return the sums of squared errors, shape (held-out folds, alphas)."""
        if not self._held_factors:
            moments = self.training.moments
            self._held_factors = [restandardise(fold, moments) for fold in self.held.values()]
        terms = self.training.basis.model_terms(degree)
        return np.array([squared_errors(path, factor, terms) for factor in self._held_factors])


class Folds:
    """The summaries of every fold, for each repeat of the rows into folds."""

    def __init__(self, repeats: Sequence[Sequence[Summary]], scheme: Scheme) -> None:
        self.repeats, self.scheme = repeats, scheme
        self.basis = repeats[0][0].basis
        first = repeats[0]
        self.everything = CVSplit(first, 0, {})
        self.training = CVSplit(first[:1], 0, {}) if scheme == "holdout" else self.everything
        width = min(self.basis.size, sum(fold.factor.shape[1] for fold in first))
        cv_splits = 1 if scheme == "holdout" else len(repeats) * len(first)
        self._bytes = 8 * self.basis.size * width * cv_splits

    @cached_property
    def _kept(self) -> list[CVSplit] | None:
        return list(self._cv_splits()) if self._bytes <= _KEEP_TRAINING_BYTES else None

    @cached_property
    def held(self) -> list[Sequence[Summary]]:
        """The folds that are ever held out, for each repeat."""
        return [repeat[self.scheme != "rotating" :] for repeat in self.repeats]

    @cached_property
    def held_weights(self) -> Matrix:
        return np.array([[fold.weight for fold in repeat] for repeat in self.held])

    @cached_property
    def held_variance(self) -> float:
        """The target's variance over the held-out rows: the denominator of their R²."""
        return float(pool([fold.moments for fold in self.held[0]]).deviation[-1] ** 2)

    def map(self, work: Callable[[int, CVSplit], R], label: str, final: CVSplit) -> list[R]:
        """Return `work(position, cv_split)` for `final` and then for every split."""

        def numbered() -> Iterator[tuple[int, CVSplit]]:
            yield 0, final
            yield from enumerate(self._kept or self._cv_splits(), start=1)

        def guarded(item: tuple[int, CVSplit]) -> R:
            # A held-out row far outside the training range may overflow; it then never wins.
            with np.errstate(over="ignore", invalid="ignore"):
                result = work(*item)
            if item[1] is not final and self._bytes > _KEEP_ALL_BYTES:
                item[1].forget_problems()
            return result

        return list(thread_map(guarded, list(numbered()) if self._kept else numbered(), label))

    def _cv_splits(self) -> Iterator[CVSplit]:
        for repeat, folds in enumerate(self.repeats):
            if self.scheme == "holdout":
                yield CVSplit(folds[:1], repeat, dict(enumerate(folds[1:], start=1)))
            elif self.scheme == "rotating":
                for fold, others in enumerate(_all_but_each(list(folds), [])):
                    yield CVSplit(others, repeat, {fold: folds[fold]})
            else:
                earlier = [folds[0]]
                for fold in range(1, len(folds)):
                    yield CVSplit(earlier, repeat, {fold: folds[fold]})
                    earlier = [*(earlier if len(earlier) < 8 else [merge(earlier)]), folds[fold]]


def _all_but_each(folds: list[Summary], outside: list[Summary]) -> Iterator[list[Summary]]:
    """Yield, for each fold, summaries of all the other rows.

    Subtracting a fold from the total would lose digits. Halving keeps many folds from costing
    a merge for every pair.
    """
    if len(folds) <= 8:
        for index in range(len(folds)):
            yield outside + folds[:index] + folds[index + 1 :]
        return
    left, right = folds[: len(folds) // 2], folds[len(folds) // 2 :]
    yield from _all_but_each(left, [merge(outside + right)])
    yield from _all_but_each(right, [merge(outside + left)])
