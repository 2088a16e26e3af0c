"""From a chosen candidate and alpha to a model, with what its held-out rows say about it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ridgeway.model.equation import expression_of
from ridgeway.model.fitted import Model
from ridgeway.model.intervals import RowIntervals, calibrate
from ridgeway.model.narrow import Narrowing, columns_read
from ridgeway.model.summariser import seen_from
from ridgeway.numerics.arrays import Matrix, Vector
from ridgeway.numerics.candidate import Candidate
from ridgeway.numerics.keys import checksum
from ridgeway.numerics.solvers.dispatch import exact_solution, ridge_solutions
from ridgeway.numerics.solvers.problem import CoefPath
from ridgeway.numerics.target_scale import to_scale
from ridgeway.numerics.uncertainty.intervals import block_sums, conformal_widths
from ridgeway.numerics.validation.folds import AnyFolds, AnySplit
from ridgeway.numerics.validation.selection import Score, finite_errors
from ridgeway.steps.helpers.fitting.assemble import (
    design_of,
    floor_of,
    limits_of,
    model_of,
    smearing_on,
)
from ridgeway.steps.helpers.fitting.choice import Choice
from ridgeway.steps.helpers.fitting.column_limit import limited_folds
from ridgeway.steps.helpers.fitting.held_out import (
    FoldFit,
    HeldOut,
    back_in_units,
    held_out,
    score_of,
)
from ridgeway.steps.helpers.fitting.track_records import with_track_record
from ridgeway.steps.helpers.results import BlockErrors, Inputs, Validation
from ridgeway.steps.helpers.run import Run
from ridgeway.steps.helpers.sample import Sample

# A fit this close is an exact relation, which may go below zero where the rows did not.
_EXACT_R2 = 0.9999


def inputs_of(run: Run) -> Inputs:
    """Return what the scored models are fitted from."""
    return Inputs(
        limited_folds(run, run.settings.select), run.preprocessor, run.effects, run.sample
    )


def refit_model(
    inputs: Inputs, choice: Choice, near: Callable[[int], CoefPath] | None = None, *, refit: bool
) -> tuple[Model, Validation]:
    """Return the chosen model, and how the folds' own fits predict the rows that they did not see.

    With `refit`, the model is fitted to the validation rows too.
    `near(position)` is a solution to start from, for each position of `Folds.map`.
    """
    folds, preprocessor, effects, sample = inputs
    candidate, scale = choice.candidate, effects.scale_of(choice.candidate)

    def work(position: int, cv_split: AnySplit) -> FoldFit:
        start = near(position) if near else None
        problem = cv_split.problem(candidate)
        if position and candidate.shape != "polynomial" and choice.blend in (None, 1):
            # A fold's fit only predicts, so the accuracy of a sweep will do.
            path = start or ridge_solutions(problem, np.array([choice.alpha]))
        else:
            path = exact_solution(problem, choice.alpha, choice.l1_ratio, start, choice.blend)
        return _fold_fit(inputs, candidate, cv_split, path)

    final_set = folds.everything if refit else folds.training
    final, *fits = folds.map(work, f"Refitting {choice.family}", final_set)
    held = held_out(sample, fits)
    by_duan = candidate.shape == "polynomial" and scale == "log"
    predicted, smearing = back_in_units(held, fits, scale, by_duan=by_duan)

    score, score_of_mean = _scores_from_summaries(folds, candidate, fits)
    floor = floor_of(preprocessor, is_exact=score.r2 > _EXACT_R2)
    if floor is not None:
        predicted = np.maximum(predicted, floor)
    is_whole = np.count_nonzero(~sample.is_outlier) == preprocessor.rows
    # Summaries know neither the target's units nor the floor. All families are scored alike.
    if effects.target_scale != "identity" or (preprocessor.floor is not None and is_whole):
        score, score_of_mean = score_of(held, predicted), score_of(held, held.means)

    residuals = to_scale(held.actual, scale) - held.values
    widths = conformal_widths(residuals, held.weights)
    model = model_of(
        inputs, choice, final_set, final.fit, final.smearing or smearing, floor, widths
    )
    model = replace(model, row_intervals=_row_intervals(inputs, model, held, residuals[0]))
    validation = Validation(
        family=choice.family,
        degree=candidate.degree,
        shape=candidate.shape,
        alpha=choice.alpha,
        l1_ratio=choice.l1_ratio,
        score=score,
        score_of_mean=score_of_mean,
        open_end=choice.open_end,
        alpha_by_seed=dict(choice.alpha_by_seed),
        kept=np.mean([own.fit.coef != 0 for own in fits], axis=0),
        influence=np.abs(model.coef) * final_set.problem(candidate).deviations,
        held_out=_errors_by_block(sample, held, predicted),
        fold_fits=tuple(own.fit for own in fits if own.repeat == 0)[:10],
        positions=tuple(held.positions.tolist()),
        predicted=predicted[0],
        target_range=preprocessor.target_range,
        blend=choice.blend,
    )
    model = with_track_record(model, preprocessor.training_table, "validation", validation.held_out)
    return model, validation


def _scores_from_summaries(
    folds: AnyFolds, candidate: Candidate, fits: Sequence[FoldFit]
) -> tuple[Score, Score]:
    """Return the model's score and the mean's, on the fitted scale."""
    weights, variance = folds.held_weights, folds.held_variance(candidate)
    errors = finite_errors(np.concatenate([fit.errors for fit in fits]))
    of_model, of_mean = (Score(side.reshape(weights.shape), weights, variance) for side in errors.T)
    return of_model, of_mean


def _row_intervals(
    inputs: Inputs, model: Model, held: HeldOut, residuals: Vector
) -> RowIntervals | None:
    """Calibrate the intervals on the first repeat's held-out residuals."""
    rows, blocks = held.rows, inputs.sample.blocks[held.positions]
    if inputs.folds.is_narrowed:  # The intervals keep to the limit on columns too.
        rows = Narrowing(model.encoding, columns_read(model)).blanked(rows)
    return calibrate(
        model.encoding, rows, held.values[0], residuals, held.weights, blocks, model.target_scale
    )


def _errors_by_block(sample: Sample, held: HeldOut, predicted: Matrix) -> BlockErrors:
    """Return the held-out squared errors, averaged over the repeats and summed by block."""
    blocks, actual, weights = sample.blocks[held.positions], held.actual, held.weights
    with np.errstate(over="ignore"):
        squares = weights * ((actual - predicted) ** 2).mean(axis=0)
    return block_errors(
        checksum(sample.row_numbers[held.positions], blocks, actual, weights),
        float(np.sqrt(np.average(actual**2, weights=weights))),
        block_sums(blocks, weights),
        block_sums(blocks, squares),
    )


def _fold_fit(inputs: Inputs, candidate: Candidate, cv_split: AnySplit, path: CoefPath) -> FoldFit:
    """Predict a split's held-out rows, with limits and smearing from its training rows alone."""
    folds, preprocessor, effects, sample = inputs
    fit, own_folds = cv_split.fit_at(path, candidate), sample.folds[cv_split.repeat]
    is_held = np.isin(own_folds, list(cv_split.held))
    start = min(cv_split.held, default=preprocessor.folds)
    is_earlier = own_folds < start if folds.scheme == "forward" else ~is_held
    training = np.flatnonzero(is_earlier & ~sample.is_outlier)
    training = training if len(training) else np.flatnonzero(~sample.is_outlier)

    scale, time = effects.scale_of(candidate), preprocessor.time_before(start)
    limits = limits_of(inputs, candidate, sample.target[training], time)
    expression = expression_of(
        design_of(inputs, candidate, fit), fit.coef, fit.intercept, limits, scale
    )
    smearing = None
    if folds.scheme == "forward" and candidate.shape != "polynomial" and scale != "identity":
        # Errors on later rows hold the drift of their time, which is no part of the scale's bias.
        smearing = smearing_on(inputs, expression, training)
    positions = np.flatnonzero(is_held)
    rows = seen_from(preprocessor.encoding, sample.rows.take(positions), time)
    errors = [
        cv_split.held_errors(own, candidate).reshape(-1)
        for own in (path, cv_split.the_mean(candidate))
    ]
    mean = float(np.average(sample.target[training], weights=sample.weights[training]))
    return FoldFit(
        fit,
        np.column_stack(errors),
        cv_split.repeat,
        positions,
        rows.equation(expression),
        mean,
        smearing,
    )


def block_errors(
    rows_checksum: int, target_size: float, weights: Vector, squared_errors: Vector
) -> BlockErrors:
    """Return the record of the blocks that have rows."""
    used = weights > 0
    return BlockErrors(
        f"x{rows_checksum % 2**64:016x}",
        target_size,
        weights[used],
        finite_errors(squared_errors[used]),
    )
