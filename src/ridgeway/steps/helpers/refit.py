"""From a chosen degree and alpha to a model, with what its held-out rows say about it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ridgeway.model.design import Design, EffectTerms
from ridgeway.model.equation import expression_of, original_units
from ridgeway.model.evaluate import Evaluator
from ridgeway.model.fitted import Model
from ridgeway.model.schema import FORMAT, Family, Limits
from ridgeway.numerics.arrays import Indices, Matrix, Vector
from ridgeway.numerics.folds import CVSplit, Folds
from ridgeway.numerics.intervals import block_sums, conformal_widths, smearing_factor
from ridgeway.numerics.keys import checksum
from ridgeway.numerics.problem import CoefPath, Fit, fit_at
from ridgeway.numerics.selection import Score, finite_errors, pick_simplest
from ridgeway.numerics.sweep import Sweep
from ridgeway.numerics.target_scale import TargetScale, from_scale
from ridgeway.settings.sections import SelectSettings
from ridgeway.steps.helpers.results import BlockErrors, Preprocessor, Validation
from ridgeway.steps.helpers.sample import Sample
from ridgeway.steps.helpers.track_records import with_track_record

_PLOTTED_ROWS = 1_500
_THE_MEAN = CoefPath(np.empty(0, dtype=np.int64), np.empty((1, 0)), np.zeros(1))


class Inputs(NamedTuple):
    """All that fitting needs. None of it grows with the number of rows."""

    folds: Folds
    preprocessor: Preprocessor
    sample: Sample


class Choice(NamedTuple):
    family: Family
    degree: int
    alpha: float
    l1_ratio: float
    open_end: int = 0
    alpha_by_seed: tuple[tuple[int, float], ...] = ()


class Refits(NamedTuple):
    models: dict[Family, Model]
    validations: dict[Family, Validation]

    def add(self, model: Model, validation: Validation) -> None:
        self.models[model.family], self.validations[model.family] = model, validation


class _Outcome(NamedTuple):
    fit: Fit
    # (held-out folds, 2): the model's squared errors and the mean's.
    errors: Matrix
    repeat: int
    positions: Indices
    values: Vector


def choose(
    family: Family, sweeps: list[Sweep], seeds: tuple[int, ...], settings: SelectSettings
) -> tuple[Choice, Sweep, int]:
    """Return the choice, its sweep and its place there. Sweeps compete at their best alphas."""
    scores = [swept.score(swept.pick("best")) for swept in sweeps]
    swept = sweeps[pick_simplest(scores, [swept.degree for swept in sweeps])]
    index = swept.pick(settings.rule)
    by_seed = tuple(
        (seed, float(swept.alphas[swept.pick(settings.rule, slice(repeat, repeat + 1))]))
        for repeat, seed in enumerate(seeds)
    )
    alpha = float(swept.alphas[index])
    return (
        Choice(family, swept.degree, alpha, swept.l1_ratio, swept.open_end, by_seed),
        swept,
        index,
    )


def refit_model(
    inputs: Inputs, choice: Choice, solve: Callable[[int, CVSplit], CoefPath], *, refit: bool
) -> tuple[Model, Validation]:
    """Fit the final model and each fold's, and predict the sample's rows from the latter."""
    folds, preprocessor, sample = inputs
    degree, encoding = choice.degree, preprocessor.encoding

    def work(position: int, cv_split: CVSplit) -> _Outcome:
        path = solve(position, cv_split)
        fit = fit_at(path, 0, cv_split.training, degree)
        errors = [cv_split.held_errors(own, degree).reshape(-1) for own in (path, _THE_MEAN)]
        positions = np.flatnonzero(np.isin(sample.folds[cv_split.repeat], list(cv_split.held)))
        design = Design(encoding, degree, fit.mean, fit.scale, EffectTerms())
        expression = expression_of(design, fit.coef, fit.intercept, Limits(), "identity")
        values = Evaluator(encoding, sample.rows.take(positions)).equation(expression)
        return _Outcome(fit, np.column_stack(errors), cv_split.repeat, positions, values)

    final_set = folds.everything if refit else folds.training
    final, *outcomes = folds.map(work, f"Refitting {choice.family}", final_set)
    values = np.full(sample.folds.shape, np.nan)
    for outcome in outcomes:
        values[outcome.repeat, outcome.positions] = outcome.values
    is_held = ~np.isnan(values[0])
    values, actual, weights = values[:, is_held], sample.target[is_held], sample.weights[is_held]
    residuals = (np.log(actual) if preprocessor.log_target else actual) - values
    smearing = 1.0
    if preprocessor.log_target:
        is_usual = ~sample.is_outlier[is_held]
        smearing = smearing_factor(residuals[:, is_usual], weights[is_usual])
    scale: TargetScale = "log" if preprocessor.log_target else "identity"
    predicted = from_scale(values, scale, smearing)

    terms = encoding.term_names(degree)
    model = Model(
        format=FORMAT,
        family=choice.family,
        target=preprocessor.target,
        target_scale=scale,
        shape="polynomial",
        effect_terms=EffectTerms(),
        prior_deviations=np.empty(0),
        noise=1.0,
        limits=Limits(),
        log_target=preprocessor.log_target,
        smearing=smearing,
        degree=degree,
        alpha=choice.alpha,
        l1_ratio=choice.l1_ratio,
        training_weight=final_set.training.weight,
        target_deviation=float(final_set.training.moments.deviation[-1]),
        terms=terms,
        coef=final.fit.coef,
        intercept=final.fit.intercept,
        original_units=original_units(
            Design(encoding, degree, final.fit.mean, final.fit.scale, EffectTerms()),
            final.fit.coef,
            final.fit.intercept,
        ),
        mean=final.fit.mean,
        scale=final.fit.scale,
        encoding=encoding,
        interval_widths=conformal_widths(residuals, weights),
        reading=preprocessor.reading,
    )
    errors = finite_errors(np.concatenate([outcome.errors for outcome in outcomes]))
    score, score_of_mean = (
        Score(own.reshape(folds.held_weights.shape), folds.held_weights, folds.held_variance)
        for own in errors.T
    )
    blocks = sample.blocks[is_held]
    plotted = slice(None, None, 1 + len(actual) // _PLOTTED_ROWS)
    validation = Validation(
        family=choice.family,
        degree=degree,
        alpha=choice.alpha,
        l1_ratio=choice.l1_ratio,
        score=score,
        score_of_mean=score_of_mean,
        open_end=choice.open_end,
        alpha_by_seed=dict(choice.alpha_by_seed),
        kept=np.mean([outcome.fit.coef != 0 for outcome in outcomes], axis=0),
        influence=np.abs(model.coef) * final_set.problem(degree).deviations,
        held_out=block_errors(
            checksum(sample.row_numbers[is_held], blocks, actual, weights),
            float(np.sqrt(np.average(actual**2, weights=weights))),
            block_sums(blocks, weights),
            block_sums(blocks, weights * ((actual - predicted) ** 2).mean(axis=0)),
        ),
        fold_fits=tuple(outcome.fit for outcome in outcomes if outcome.repeat == 0)[:10],
        actual=actual[plotted],
        predicted=predicted[0, plotted],
    )
    is_fitted = ~sample.is_outlier if refit else sample.is_training
    model = with_track_record(model, preprocessor.training_table, "validation", validation.held_out)
    return model.with_profile(sample.rows, sample.weights * is_fitted), validation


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
