"""From a chosen candidate and alpha to a model, with what its held-out rows say about it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ridgeway.model.design import Design
from ridgeway.model.equation import expression_of, original_units
from ridgeway.model.evaluate import Evaluator
from ridgeway.model.expression import Expression
from ridgeway.model.fitted import Model
from ridgeway.model.intervals import calibrate
from ridgeway.model.narrow import Narrowing, columns_read
from ridgeway.model.profile import KnownMeans
from ridgeway.model.schema import FORMAT, Limits
from ridgeway.model.summariser import seen_from
from ridgeway.numerics.arrays import Indices, Vector
from ridgeway.numerics.candidate import Candidate
from ridgeway.numerics.keys import checksum
from ridgeway.numerics.solvers.dispatch import exact_solution, ridge_solutions
from ridgeway.numerics.solvers.problem import CoefPath, Fit
from ridgeway.numerics.target_scale import equation_bounds, from_scale, to_scale
from ridgeway.numerics.uncertainty.intervals import block_sums, conformal_widths
from ridgeway.numerics.validation.effect_folds import EffectSplit
from ridgeway.numerics.validation.folds import AnySplit
from ridgeway.numerics.validation.selection import Score, finite_errors
from ridgeway.steps.helpers.fitting.choice import Choice
from ridgeway.steps.helpers.fitting.column_limit import limited_folds
from ridgeway.steps.helpers.fitting.held_out import (
    FoldFit,
    back_in_units,
    held_out,
    ratio_of_sums,
    score_of,
)
from ridgeway.steps.helpers.fitting.track_records import with_track_record
from ridgeway.steps.helpers.results import BlockErrors, Inputs, Preprocessor, Validation
from ridgeway.steps.helpers.run import Run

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
    """Fit the model to deliver and each fold's, and predict the sample's rows from the latter.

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

    errors = finite_errors(np.concatenate([own.errors for own in fits]))
    score, score_of_mean = (
        Score(
            own.reshape(folds.held_weights.shape),
            folds.held_weights,
            folds.held_variance(candidate),
        )
        for own in errors.T
    )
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
    blocks, actual, weights = sample.blocks[held.positions], held.actual, held.weights
    rows = held.rows
    if folds.is_narrowed:  # The intervals keep to the limit on columns too.
        rows = Narrowing(model.encoding, columns_read(model)).blanked(rows)
    by_row = calibrate(model.encoding, rows, held.values[0], residuals[0], weights, blocks, scale)
    model = replace(model, row_intervals=by_row)
    with np.errstate(over="ignore"):
        squares = weights * ((actual - predicted) ** 2).mean(axis=0)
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
        held_out=block_errors(
            checksum(sample.row_numbers[held.positions], blocks, actual, weights),
            float(np.sqrt(np.average(actual**2, weights=weights))),
            block_sums(blocks, weights),
            block_sums(blocks, squares),
        ),
        fold_fits=tuple(own.fit for own in fits if own.repeat == 0)[:10],
        positions=tuple(held.positions.tolist()),
        predicted=predicted[0],
        target_range=preprocessor.target_range,
        blend=choice.blend,
    )
    model = with_track_record(model, preprocessor.training_table, "validation", validation.held_out)
    return model, validation


def floor_of(preprocessor: Preprocessor, *, is_exact: bool) -> float | None:
    """Return the least prediction, if there is one."""
    if preprocessor.floor == "auto":
        return None if is_exact else 0.0
    return preprocessor.floor


def model_of(
    inputs: Inputs,
    choice: Choice,
    cv_split: AnySplit,
    fit: Fit,
    smearing: float,
    floor: float | None,
    interval_widths: Vector,
) -> Model:
    """Return the model that has this fit to a split's training set."""
    folds, preprocessor, effects, sample = inputs
    candidate, scale = choice.candidate, effects.scale_of(choice.candidate)
    design = _design(inputs, candidate, fit)
    is_learned = candidate.shape != "polynomial"
    prior = cv_split.prior(candidate) if is_learned and isinstance(cv_split, EffectSplit) else None
    targets = np.append(sample.target[~sample.is_outlier], preprocessor.target_range)
    limits = _limits(inputs, candidate, targets, preprocessor.time_before(preprocessor.folds))
    follows = preprocessor.floor == "auto" and floor is not None and limits.time is not None
    model = Model(
        format=FORMAT,
        family=choice.family,
        target=preprocessor.target,
        target_scale=scale,
        log_target=scale == "log",
        smearing=smearing,
        degree=candidate.degree,
        shape=candidate.shape,
        alpha=choice.alpha,
        l1_ratio=choice.l1_ratio,
        training_weight=cv_split.training.weight,
        target_deviation=cv_split.target_deviation(candidate),
        terms=design.names(),
        coef=fit.coef,
        intercept=fit.intercept,
        original_units=original_units(design, fit.coef, fit.intercept),
        mean=fit.mean,
        scale=fit.scale,
        encoding=preprocessor.encoding,
        effect_terms=design.effects,
        prior_deviations=prior.deviations if prior else np.empty(0),
        noise=prior.noise if prior else 1.0,
        limits=replace(limits, floor=floor, floor_follows_trend=follows),
        interval_widths=interval_widths,
        reading=preprocessor.reading,
        blend=choice.blend,
    )
    is_fitted = ~sample.is_outlier if cv_split is folds.everything else sample.is_training
    weights, whole = sample.weights * is_fitted, None
    if weights.sum() < model.training_weight * (1 - 1e-9):
        # With its intercept unpenalised, an equation's mean is that of what it was fitted to.
        mean = cv_split.fit_at(cv_split.the_mean(candidate), candidate).intercept
        whole = KnownMeans(mean, preprocessor.target_mean, sample.target)
    return model.with_profile(sample.rows, weights, whole)


def _fold_fit(inputs: Inputs, candidate: Candidate, cv_split: AnySplit, path: CoefPath) -> FoldFit:
    folds, preprocessor, effects, sample = inputs
    fit, own_folds = cv_split.fit_at(path, candidate), sample.folds[cv_split.repeat]
    is_held = np.isin(own_folds, list(cv_split.held))
    start = min(cv_split.held, default=preprocessor.folds)
    is_earlier = own_folds < start if folds.scheme == "forward" else ~is_held
    training = np.flatnonzero(is_earlier & ~sample.is_outlier)
    training = training if len(training) else np.flatnonzero(~sample.is_outlier)

    scale, time = effects.scale_of(candidate), preprocessor.time_before(start)
    limits = _limits(inputs, candidate, sample.target[training], time)
    expression = expression_of(
        _design(inputs, candidate, fit), fit.coef, fit.intercept, limits, scale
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


def smearing_on(inputs: Inputs, expression: Expression, positions: Indices) -> float:
    """Return the factor that makes these sample rows' predictions add up to their targets."""
    sample = inputs.sample
    values = Evaluator(inputs.preprocessor.encoding, sample.rows.take(positions)).equation(
        expression
    )
    weights, plain = sample.weights[positions], from_scale(values, expression.target_scale)
    return ratio_of_sums(weights * sample.target[positions], weights * plain)


def _design(inputs: Inputs, candidate: Candidate, fit: Fit) -> Design:
    terms = inputs.effects.terms_of(candidate)
    return Design(inputs.preprocessor.encoding, candidate.degree, fit.mean, fit.scale, terms)


def _limits(
    inputs: Inputs, candidate: Candidate, targets: Vector, time: tuple[int, float] | None
) -> Limits:
    scale = inputs.effects.scale_of(candidate)
    is_bounded = scale != "identity" and candidate.shape != "polynomial"
    return Limits(equation_bounds(to_scale(targets, scale)) if is_bounded else None, time=time)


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
