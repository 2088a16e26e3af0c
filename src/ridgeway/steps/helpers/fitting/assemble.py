"""From a fit's coefficients to a model: its terms, its limits and its smearing factor."""

from dataclasses import replace

import numpy as np

from ridgeway.model.design import Design
from ridgeway.model.equation import original_units
from ridgeway.model.evaluate import Evaluator
from ridgeway.model.expression import Expression
from ridgeway.model.fitted import Model
from ridgeway.model.profile import KnownMeans
from ridgeway.model.schema import FORMAT, Limits
from ridgeway.numerics.arrays import Indices, Vector
from ridgeway.numerics.candidate import Candidate
from ridgeway.numerics.solvers.problem import Fit
from ridgeway.numerics.target_scale import equation_bounds, from_scale, to_scale
from ridgeway.numerics.validation.effect_folds import EffectSplit
from ridgeway.numerics.validation.folds import AnySplit
from ridgeway.steps.helpers.fitting.choice import Choice
from ridgeway.steps.helpers.fitting.held_out import (
    ratio_of_sums,
)
from ridgeway.steps.helpers.results import Inputs, Preprocessor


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
    design = design_of(inputs, candidate, fit)
    is_learned = candidate.shape != "polynomial"
    prior = cv_split.prior(candidate) if is_learned and isinstance(cv_split, EffectSplit) else None
    targets = np.append(sample.target[~sample.is_outlier], preprocessor.target_range)
    limits = limits_of(inputs, candidate, targets, preprocessor.time_before(preprocessor.folds))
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


def smearing_on(inputs: Inputs, expression: Expression, positions: Indices) -> float:
    """Return the factor that makes these sample rows' predictions add up to their targets."""
    sample = inputs.sample
    values = Evaluator(inputs.preprocessor.encoding, sample.rows.take(positions)).equation(
        expression
    )
    weights, plain = sample.weights[positions], from_scale(values, expression.target_scale)
    return ratio_of_sums(weights * sample.target[positions], weights * plain)


def design_of(inputs: Inputs, candidate: Candidate, fit: Fit) -> Design:
    """Return the candidate's terms, standardised as they were for this fit."""
    terms = inputs.effects.terms_of(candidate)
    return Design(inputs.preprocessor.encoding, candidate.degree, fit.mean, fit.scale, terms)


def limits_of(
    inputs: Inputs, candidate: Candidate, targets: Vector, time: tuple[int, float] | None
) -> Limits:
    """Return a fit's limits: its last time and, under a log or a root, bounds from `targets`."""
    scale = inputs.effects.scale_of(candidate)
    is_bounded = scale != "identity" and candidate.shape != "polynomial"
    return Limits(equation_bounds(to_scale(targets, scale)) if is_bounded else None, time=time)
