"""Summarising every usable row, test rows too, for the final model."""

from dataclasses import replace

import numpy as np

from ridgeway.numerics.candidate import Shape
from ridgeway.numerics.priors import Prior, Priors
from ridgeway.numerics.target_scale import scales_for
from ridgeway.steps.fit_scaler import learn_preprocessor
from ridgeway.steps.helpers.effects.steering import steering_of
from ridgeway.steps.helpers.results import Effects, Inputs, Preprocessor
from ridgeway.steps.helpers.run import Run
from ridgeway.steps.helpers.sample import Sample, change_of_unit
from ridgeway.steps.split import split_for_final_fit
from ridgeway.steps.transform import summarise_folds


def final_summary(run: Run) -> None:
    """Set `run.final_inputs`. It depends on no alpha, so an edit to one leaves it be."""
    split = split_for_final_fit(run.table, run.split, run.settings.outliers)
    del run.split  # Both splits together would be 5 bytes a row.
    # The scale is settled already, and falls back if these rows do not suit it.
    settings = replace(run.settings.transform, target="auto")
    preprocessor, sample = learn_preprocessor(
        run.table, split, settings, run.preprocessor.encoding, run.effects.signs
    )
    effects = _carried(run.effects, run.preprocessor, preprocessor, sample)
    folds = summarise_folds(run.table, split, preprocessor, effects, "rotating")
    run.final_inputs = Inputs(folds, preprocessor, effects, sample)


def _carried(effects: Effects, old: Preprocessor, new: Preprocessor, sample: Sample) -> Effects:
    """Return the search's scale, terms and prior as they stand on all the rows."""
    suited = scales_for(new.target_range[0])
    scale, baseline = (
        own if own in suited else suited[-1]
        for own in (effects.target_scale, effects.baseline_scale)
    )
    carried = replace(effects, target_scale=scale, baseline_scale=baseline, fold_seeds=(0,))
    if effects.priors is None:
        return carried
    from ridgeway.search.carry import carried_deviations, carried_terms
    from ridgeway.search.variables import Variables

    usable = np.flatnonzero(~sample.is_outlier)
    variables = Variables(new.encoding, sample.rows.take(usable), sample.weights[usable])
    terms, is_left = carried_terms(effects.terms, old.encoding, variables)
    before, after = old.design(effects.terms), new.design(terms)
    unit = change_of_unit(sample, effects.target_scale, scale)
    by_shape: dict[Shape, tuple[Prior, ...]] = {}
    for shape, (prior, *_) in effects.priors.by_shape.items():
        deviations = carried_deviations(prior.deviations, before, after, is_left)
        by_shape[shape] = (Prior(unit * deviations, unit * prior.noise),)
    priors = Priors(by_shape, (0,), steering_of(after, effects))
    return replace(carried, terms=terms, priors=priors)
