"""Scoring a grid of alphas on the folds, for any of the penalties."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from ridgeway.numerics.arrays import Matrix, Vector
from ridgeway.numerics.candidate import Candidate, Shape
from ridgeway.numerics.solvers.dispatch import ridge_solutions, unshrunk
from ridgeway.numerics.solvers.problem import CoefPath, Problem, joined
from ridgeway.numerics.solvers.solvable import Solvable
from ridgeway.numerics.validation.folds import AnyFolds, AnySplit
from ridgeway.numerics.validation.selection import (
    Rule,
    Score,
    finite_errors,
    pick_alpha,
    pick_simplest,
)
from ridgeway.runtime.records import record

AUTO_COUNT = 100
_WIDENINGS = 2
# With effects, a grid is not widened for a smaller gain at its last step than this share.
_WORTH_WIDENING = 1e-3
# A squared penalty that shrinks a standardised term by this share.
_MILD = 1e-3
# A path that may stop early is looked at after so many alphas, and then every so many.
_FIRST_PAUSE, _PAUSE_EVERY = 56, 7
# The penalised fit's shares that a relaxed sweep tries. A tie goes to the first.
_BLENDS = 1.0, 0.75, 0.5, 0.25, 0.0

# Takes a problem, falling alphas, and that problem's solutions at larger alphas, if any.
Solver: TypeAlias = Callable[[Solvable, Vector, CoefPath | None], CoefPath]


@record
class Sweep:
    """How one candidate and one kind of penalty score along a grid of rising alphas."""

    degree: int
    shape: Shape
    l1_ratio: float
    alphas: Vector
    squared_errors: Matrix  # (alphas, repeats, folds)
    weights: Matrix  # (repeats, folds)
    target_variance: float
    train_r2: Vector
    coef_abs_sum: Vector
    # The most influential terms along the grid, on the whole training set, for plots.
    traced_terms: tuple[int, ...]
    traces: Matrix  # (alphas, traced terms)
    # Whether the largest alpha zeroes every term, so that nothing lies beyond it.
    ends_empty: bool
    # If it is relaxed, the penalised fit's share of each solution.
    blend: float | None = None

    @property
    def candidate(self) -> Candidate:
        """The terms that it scores."""
        return Candidate(self.degree, self.shape)

    def score(self, index: int) -> Score:
        """Return the score of the alpha at this position."""
        return Score(self.squared_errors[index], self.weights, self.target_variance)

    def pick(self, rule: Rule, repeats: slice = slice(None)) -> int:
        """Return the position of the alpha that `rule` picks, by all repeats or by some."""
        sums, weights = self.squared_errors[:, repeats], self.weights[repeats]
        mse = sums.sum(axis=(1, 2)) / weights.sum()
        best = Score(sums[np.argmin(mse)], weights, self.target_variance)
        if rule == "one_se":
            return pick_alpha(self.alphas, np.sqrt(mse), best.se + 1e-10 * best.rmse)
        return pick_alpha(self.alphas, mse, best.rounding)

    def last_within(self, rmse: float) -> int | None:
        """Return the position of the largest alpha whose RMSE is at most this, if there is one."""
        close = np.flatnonzero(self.squared_errors.sum(axis=(1, 2)) / self.weights.sum() <= rmse**2)
        return int(close[-1]) if len(close) else None

    @property
    def open_end(self) -> int:
        """-1 or 1 if the best alpha is the smallest or largest and more could lie beyond; or 0."""
        best = self.pick("best")
        if len(self.alphas) == 1 or 0 < best < len(self.alphas) - 1:
            return 0
        if self.shape != "polynomial":
            # Effects have learned their penalties already, so the error is often all but flat.
            inner, edge = self.score(best - 1 if best else 1), self.score(best)
            if inner.mse - edge.mse <= _WORTH_WIDENING * edge.mse:
                return 0
        return int(not self.ends_empty) if best else -int(self.alphas[0] > 0)


@record
class _Stretch:
    """The results for some consecutive falling alphas."""

    alphas: Vector
    paths: tuple[CoefPath, ...]  # the whole training set's, then each split's (if kept)
    errors: Matrix  # (alphas, repeats, folds)


def sweep(
    folds: AnyFolds,
    candidate: Candidate,
    l1_ratio: float,
    alphas: Vector,
    solve: Solver,
    *,
    widen: bool,
    may_stop: bool = False,
) -> tuple[Sweep, Callable[[int, int], CoefPath]]:
    """Score `alphas`, widening an evenly spaced log grid if asked and the best is at an open end.

    If `may_stop`, the smallest alphas are left out once the error has clearly turned.
    Also returns `solution(position, index)`: what the solver found for the training set at
    that position of `Folds.map`, at the sweep's alpha of that index. Only sparse fits keep it.
    """

    def score(alphas: Vector, above: _Stretch | None) -> _Stretch:
        def work(position: int, cv_split: AnySplit) -> tuple[CoefPath | None, Matrix]:
            known = above.paths[position] if above and l1_ratio else None
            path = solve(cv_split.problem(candidate), alphas, known)
            errors = cv_split.held_errors(path, candidate)
            return path if l1_ratio or position == 0 else None, errors

        label = f"Fitting {candidate.label}"
        is_path = l1_ratio > 0 and candidate.shape == "polynomial"
        results = folds.map(work, label, folds.training, has_small_steps=is_path)
        return _stretch(folds, alphas, results)

    falling, stretches = np.unique(alphas)[::-1], list[_Stretch]()
    pauses = range(_FIRST_PAUSE, len(falling) - _PAUSE_EVERY, _PAUSE_EVERY)
    for own in np.split(falling, pauses if may_stop and folds.keeps_problems else []):
        if stretches and _has_turned(folds, candidate, stretches):
            break
        stretches.append(score(own, stretches[-1] if stretches else None))
    result = _assembled(folds, candidate, l1_ratio, stretches)
    for _ in range(_WIDENINGS if widen else 0):
        if not (side := result.open_end):
            break
        if side < 0:
            stretches.append(score(_beyond(result, alphas), stretches[-1]))
        else:
            stretches.insert(0, score(_beyond(result, alphas), None))
        result = _assembled(folds, candidate, l1_ratio, stretches)

    places = [(part, row) for part in stretches for row in range(len(part.alphas))][::-1]

    def solution(position: int, index: int) -> CoefPath:
        stretch, row = places[index]
        path = stretch.paths[position]
        return CoefPath(path.used, path.coef[row : row + 1], path.level[row : row + 1])

    return result, solution


def _beyond(result: Sweep, first_grid: Vector) -> Vector:
    """Return falling alphas past the sweep's open end, a third as many as its first grid had."""
    count = len(first_grid) // 3
    reach = (first_grid.max() / first_grid.min()) ** (count / (len(first_grid) - 1))
    steps = np.arange(1, count + 1) / count
    if result.open_end > 0:
        return np.asarray(result.alphas[-1] * reach ** steps[::-1])
    # An elastic net's grid scales with the target's units, and its squared penalty does not.
    # For a target such as a price, the useful alphas lie many powers of ten lower.
    if result.l1_ratio and result.shape == "polynomial":
        reach = max(reach, result.alphas[0] * (1 - result.l1_ratio) / _MILD)
    return np.asarray(result.alphas[0] / reach**steps)


def _has_turned(folds: AnyFolds, candidate: Candidate, stretches: Sequence[_Stretch]) -> bool:
    """Tell whether the error is well past its least, with no sign of a second dip.

    Terms that only help together enter late, and can bring the error down again. So least squares,
    where the path ends, must lose too. If the terms outnumber the rows there is no such fit, and
    the path must instead have used up half of the rows' degrees of freedom.
    """
    weights, variance = folds.held_weights, folds.held_variance(candidate)
    errors = np.concatenate([stretch.errors for stretch in stretches])
    least = int(np.argmin(errors.sum(axis=(1, 2))))
    best, last = (Score(errors[at], weights, variance) for at in (least, -1))
    if len(errors) - 1 - least < _PAUSE_EVERY * (1 if best.clearly_beats(last) else 2):
        return False
    problem = folds.training.problem(candidate)
    if isinstance(problem, Problem) and problem.is_wide:
        return 2 * int(np.count_nonzero(stretches[-1].paths[0].coef[-1])) > len(problem.y)

    def work(_: int, cv_split: AnySplit) -> tuple[None, Matrix]:
        path = ridge_solutions(cv_split.problem(candidate), np.zeros(1))
        return None, cv_split.held_errors(path, candidate)

    end = _stretch(folds, np.zeros(1), folds.map(work, "Fitting least squares", folds.training))
    return Score(end.errors[0], weights, variance).mse > last.mse


def relaxed(folds: AnyFolds, penalised: Sweep, solution: Callable[[int, int], CoefPath]) -> Sweep:
    """Return the best of the sweeps that blend each solution with least squares on its terms."""
    candidate, alphas = penalised.candidate, penalised.alphas[::-1]

    def work(position: int, cv_split: AnySplit) -> list[tuple[CoefPath | None, Matrix]]:
        path = joined([solution(position, index) for index in reversed(range(len(alphas)))])
        refit = unshrunk(cv_split.problem(candidate), path)
        return [
            (None if position else own, cv_split.held_errors(own, candidate))
            for own in (path.blended(refit, blend) for blend in _BLENDS)
        ]

    results = zip(*folds.map(work, f"Relaxing {candidate.label}", folds.training), strict=True)
    sweeps = [
        _assembled(folds, candidate, penalised.l1_ratio, [_stretch(folds, alphas, own)])
        for own in results
    ]
    best = pick_simplest([own.score(own.pick("best")) for own in sweeps], [0] * len(sweeps))
    return replace(sweeps[best], blend=_BLENDS[best])


def _stretch(
    folds: AnyFolds, alphas: Vector, results: Sequence[tuple[CoefPath | None, Matrix]]
) -> _Stretch:
    errors = finite_errors(np.concatenate([own.reshape(-1, len(alphas)) for _, own in results]))
    paths = tuple(path for path, _ in results if path is not None)
    return _Stretch(alphas, paths, errors.T.reshape(len(alphas), *folds.held_weights.shape))


def _assembled(
    folds: AnyFolds, candidate: Candidate, l1_ratio: float, stretches: Sequence[_Stretch]
) -> Sweep:
    training, problem = folds.training, folds.training.problem(candidate)
    path = joined([stretch.paths[0] for stretch in stretches])
    residual, path = training.training_errors(path, candidate), training.as_stored(path, candidate)
    sizes, influence = np.abs(path.coef), np.zeros(problem.terms)
    influence[path.used] = sizes.mean(axis=0) * problem.deviations[path.used]
    traced = np.sort(np.argsort(-influence, kind="stable")[:12])
    traces, is_traced = np.zeros((len(sizes), len(traced))), np.isin(path.used, traced)
    traces[:, np.searchsorted(traced, path.used[is_traced])] = path.coef[:, is_traced]
    at_largest = path.dense(problem.terms, slice(1))[0]
    return Sweep(
        degree=candidate.degree,
        shape=candidate.shape,
        l1_ratio=l1_ratio,
        alphas=np.concatenate([stretch.alphas for stretch in stretches])[::-1],
        squared_errors=np.concatenate([stretch.errors for stretch in stretches])[::-1].copy(),
        weights=folds.held_weights,
        target_variance=folds.held_variance(candidate),
        train_r2=1 - residual[::-1] / (problem.weight * training.target_deviation(candidate) ** 2),
        coef_abs_sum=sizes.sum(axis=1)[::-1],
        traced_terms=tuple(traced.tolist()),
        traces=traces[::-1],
        ends_empty=not at_largest[problem.used[problem.factors > 0]].any(),
    )
