"""Training sets as unions of fold summaries, each with the folds that it is scored on."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, Generic, Literal, Protocol, TypeAlias, TypeVar

import numpy as np

from ridgeway.numerics.arrays import Mask, Matrix, Vector
from ridgeway.numerics.candidate import Candidate
from ridgeway.numerics.solvers.problem import CoefPath, Fit
from ridgeway.numerics.solvers.solvable import Solvable
from ridgeway.runtime.parallel import thread_map

# rotating: each fold is held out from all the others.
# forward: each fold after the first is held out from the earlier ones.
# holdout: fold 0 trains; the others are one validation set, in parts for its standard error.
Scheme: TypeAlias = Literal["rotating", "forward", "holdout"]

# Training sets are kept between sweeps up to the first size, and their decompositions too (which
# take several times as much) up to the second.
_KEEP_TRAINING_BYTES, _KEEP_ALL_BYTES = 400 * 2**20, 125 * 2**20
# On smaller training sets, threads lose more by waiting for the interpreter than they gain.
_SMALL_BYTES, _SMALL_STEPS_BYTES = 8 * 150**2, 8 * 300**2


class _Weighted(Protocol):
    @property
    def weight(self) -> float: ...


# Returns which of a candidate's terms a training set's problem is to keep.
Narrow: TypeAlias = Callable[[Candidate, Solvable], Mask]
R = TypeVar("R")
S = TypeVar("S", bound=_Weighted)


class CVSplit(ABC, Generic[S]):
    """One training set, and the folds held out from it."""

    def __init__(
        self, merged: Callable[[], S], repeat: int = 0, held: dict[int, S] | None = None
    ) -> None:
        self._merged, self.repeat, self.held = merged, repeat, held or {}
        self._problems: dict[Candidate, Solvable] = {}
        self._training: S | None = None
        self.narrow: Narrow | None = None
        self._narrowed: dict[Candidate, Mask] = {}

    @property
    def training(self) -> S:
        """The summary of the training set."""
        # Not a cached_property, which before Python 3.12 makes threads take turns.
        if self._training is None:
            self._training = self._merged()
        return self._training

    def problem(self, candidate: Candidate) -> Solvable:
        """Return the problem of fitting a candidate to the training set."""
        if candidate not in self._problems:
            problem = self._problem(candidate)
            if self.narrow:
                if candidate not in self._narrowed:
                    self._narrowed[candidate] = self.narrow(candidate, problem)
                problem = problem.only(self._narrowed[candidate])
            self._problems[candidate] = problem
        return self._problems[candidate]

    def as_stored(self, path: CoefPath, candidate: Candidate) -> CoefPath:
        """Return the solutions with their coefficients as a model would hold them."""
        return path

    def forget_problems(self) -> None:
        """Free the memory that solving took."""
        self._problems = {}

    @abstractmethod
    def _problem(self, candidate: Candidate) -> Solvable: ...

    @abstractmethod
    def target_deviation(self, candidate: Candidate) -> float:
        """Return the standard deviation of what the candidate is fitted to."""

    @abstractmethod
    def training_errors(self, path: CoefPath, candidate: Candidate) -> Vector:
        """Return each solution's sum of squared errors on the training set."""

    @abstractmethod
    def held_errors(self, path: CoefPath, candidate: Candidate) -> Matrix:
        """Return the sums of squared errors, shape (held-out folds, alphas)."""

    @abstractmethod
    def the_mean(self, candidate: Candidate) -> CoefPath:
        """Return the solution that predicts the training set's mean."""

    @abstractmethod
    def fit_at(self, path: CoefPath, candidate: Candidate) -> Fit:
        """Return a path's first solution, in the form that predicts new rows."""


class Folds(ABC, Generic[S]):
    """The summaries of every fold, for each repeat of the rows into folds."""

    def __init__(self, repeats: Sequence[Sequence[S]], scheme: Scheme, split_bytes: int) -> None:
        """`split_bytes` is the size of a training set's summary."""
        self.repeats, self.scheme = repeats, scheme
        first = repeats[0]
        self.everything = self._cv_split(0, first, 0, [])
        self.training = self.everything
        if scheme == "holdout":
            self.training = self._cv_split(0, first[:1], 0, [])
        self._split_bytes = split_bytes
        self._bytes = split_bytes * (1 if scheme == "holdout" else len(repeats) * len(first))

    @abstractmethod
    def _merge(self, parts: Sequence[S]) -> S: ...

    @abstractmethod
    def _cv_split(
        self, position: int, parts: Sequence[S], repeat: int, held: Sequence[int]
    ) -> CVSplit[S]: ...

    @abstractmethod
    def held_variance(self, candidate: Candidate) -> float:
        """Return the target's variance over the held-out rows: the denominator of their R²."""

    @cached_property
    def _kept(self) -> list[CVSplit[S]] | None:
        return list(self._cv_splits()) if self._bytes <= _KEEP_TRAINING_BYTES else None

    @cached_property
    def held(self) -> list[Sequence[S]]:
        """The folds that are ever held out, for each repeat."""
        return [repeat[self.scheme != "rotating" :] for repeat in self.repeats]

    @cached_property
    def held_weights(self) -> Matrix:
        """Their weights, shape (repeats, folds)."""
        return np.array([[fold.weight for fold in repeat] for repeat in self.held])

    @property
    def keeps_problems(self) -> bool:
        """Whether a later `map` finds each split's problems still there."""
        return self._bytes <= _KEEP_ALL_BYTES

    @property
    def is_narrowed(self) -> bool:
        """Whether `narrow` was called."""
        return self.everything.narrow is not None

    def narrow(self, choose: Narrow) -> None:
        """From now on, let each training set choose the terms of its own problems."""
        for cv_split in (self.everything, self.training, *(self._kept or ())):
            cv_split.narrow = choose
            cv_split.forget_problems()

    def map(
        self,
        work: Callable[[int, CVSplit[S]], R],
        label: str,
        final: CVSplit[S],
        *,
        has_small_steps: bool = False,
    ) -> list[R]:
        """Return `work(position, cv_split)` for `final` and then for every split."""

        def numbered() -> Iterator[tuple[int, CVSplit[S]]]:
            yield 0, final
            yield from enumerate(self._kept or self._cv_splits(), start=1)

        def guarded(item: tuple[int, CVSplit[S]]) -> R:
            # A held-out row far outside the training range may overflow; it then never wins.
            with np.errstate(over="ignore", invalid="ignore"):
                result = work(*item)
            if item[1] is not final and not self.keeps_problems:
                item[1].forget_problems()
            return result

        is_small = self._split_bytes < (_SMALL_STEPS_BYTES if has_small_steps else _SMALL_BYTES)
        items = list(numbered()) if self._kept else numbered()
        return list(thread_map(guarded, items, label, one_by_one=is_small))

    def _cv_splits(self) -> Iterator[CVSplit[S]]:
        layout = held_folds(self.scheme, len(self.repeats[0]))
        for repeat, folds in enumerate(self.repeats):
            rotating = self.scheme == "rotating"
            sets = self._all_but_each(list(folds), []) if rotating else self._earlier(folds)
            for place, (held, parts) in enumerate(zip(layout, sets, strict=False)):
                cv_split = self._cv_split(1 + repeat * len(layout) + place, parts, repeat, held)
                cv_split.narrow = self.everything.narrow
                yield cv_split

    def _earlier(self, folds: Sequence[S]) -> Iterator[list[S]]:
        earlier: list[S] = []
        for fold in folds[:-1]:
            earlier = [*(earlier if len(earlier) < 8 else [self._merge(earlier)]), fold]
            yield earlier

    def _all_but_each(self, folds: list[S], outside: list[S]) -> Iterator[list[S]]:
        """Yield, for each fold, summaries of all the other rows.

        Subtracting a fold from the total would lose digits. Halving keeps many folds from costing
        a merge for every pair.
        """
        if len(folds) <= 8:
            for index in range(len(folds)):
                yield outside + folds[:index] + folds[index + 1 :]
            return
        left, right = folds[: len(folds) // 2], folds[len(folds) // 2 :]
        yield from self._all_but_each(left, [self._merge(outside + right)])
        yield from self._all_but_each(right, [self._merge(outside + left)])


AnyFolds: TypeAlias = Folds[Any]
AnySplit: TypeAlias = CVSplit[Any]


def held_folds(scheme: Scheme, folds: int) -> list[list[int]]:
    """Return the folds that each split of one repeat holds out."""
    if scheme == "holdout":
        return [list(range(1, folds))]
    return [[fold] for fold in range(scheme == "forward", folds)]
