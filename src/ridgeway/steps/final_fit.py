"""Fitting the chosen model again on every usable row. No score or choice looks at the result."""

from dataclasses import replace

import numpy as np

from ridgeway.model.design import Design
from ridgeway.model.encoding import Encoding
from ridgeway.model.fitted import Model
from ridgeway.model.intervals import RowIntervals
from ridgeway.model.narrow import terms_within
from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.solvers.dispatch import exact_solution
from ridgeway.numerics.target_scale import from_scale, to_scale
from ridgeway.numerics.uncertainty.spread import SpreadLevels
from ridgeway.steps.helpers.fitting.assemble import floor_of, model_of, smearing_on
from ridgeway.steps.helpers.fitting.choice import Choice
from ridgeway.steps.helpers.fitting.column_limit import on_columns
from ridgeway.steps.helpers.fitting.track_records import with_track_record
from ridgeway.steps.helpers.results import Inputs
from ridgeway.steps.helpers.run import Run
from ridgeway.steps.helpers.sample import change_of_unit


def final_fit(run: Run) -> None:
    """Set `run.final`."""
    inputs, best = run.final_inputs, run.best_model
    tested = (run.ridge_tests | run.lasso_tests)[best.family].errors
    table = inputs.preprocessor.training_table
    final = with_track_record(fit_on_all_rows(inputs, best), table, "test", tested)
    if final.encoding.columns != best.encoding.columns:
        final = on_columns(final, set(best.encoding.columns), inputs.sample)
    if best.row_intervals and final.target_scale == best.target_scale:
        intervals = _carried_intervals(best.row_intervals, best.encoding, final.encoding)
        final = replace(final, row_intervals=intervals)
    run.final = final


def fit_on_all_rows(inputs: Inputs, best: Model) -> Model:
    """Return `best`'s family, alpha and terms fitted to these inputs, with its widths."""
    folds, preprocessor, effects, sample = inputs
    is_polynomial = best.shape == "polynomial"
    candidate = best.candidate._replace(is_baseline=best.family == "linear" and not is_polynomial)
    scale = effects.scale_of(candidate)
    unit = change_of_unit(sample, best.target_scale, scale)
    # Only a polynomial's lasso has an alpha in the target's units.
    alpha = best.alpha * (unit if is_polynomial and best.l1_ratio else 1)
    problem, encoding = folds.everything.problem(candidate), preprocessor.encoding
    if encoding.columns != best.encoding.columns:
        terms = effects.terms_of(candidate)
        design = Design(encoding, best.degree, encoding.fill, preprocessor.deviation, terms)
        problem = problem.only(terms_within(design, best.encoding.columns))
    path = exact_solution(problem, alpha, best.l1_ratio, blend=best.blend)
    model = model_of(
        inputs,
        Choice(best.family, candidate, alpha, best.l1_ratio, blend=best.blend),
        folds.everything,
        folds.everything.fit_at(path, candidate),
        best.smearing,
        floor_of(preprocessor, is_exact=best.limits.floor is None),
        best.interval_widths,
    )
    if scale != best.target_scale:
        usable = np.flatnonzero(~sample.is_outlier)
        smearing = 1.0 if scale == "identity" else smearing_on(inputs, model.expression, usable)
        model = replace(model, smearing=smearing, interval_widths=_widths_on(model, best, inputs))
    return model


def _widths_on(model: Model, best: Model, inputs: Inputs) -> Vector:
    """Return the average width of `best`'s intervals, on the scale that the model fell back to."""
    predicted = model.predict_rows(inputs.sample.rows)
    centres = to_scale(
        np.quantile(predicted[predicted > 0], np.arange(0.01, 1, 0.02)), best.target_scale
    )
    low, high = (
        to_scale(
            from_scale(centres[:, None] + side * best.interval_widths, best.target_scale),
            model.target_scale,
        )
        for side in (-1, 1)
    )
    return np.asarray(np.sqrt(np.mean(((high - low) / 2) ** 2, axis=0)))


def _carried_intervals(intervals: RowIntervals, old: Encoding, new: Encoding) -> RowIntervals:
    """Renumber the levels and gaps that the spread reads. A new level adds nothing to it."""
    levels = []
    for own in intervals.spread.levels:
        if own.variable < len(old.categories):
            from ridgeway.search.carry import same_category, same_levels

            kind = old.categories[own.variable]
            index = same_category(kind, new)
            places = same_levels(kind, new.categories[index])[: len(own.values) - 1]
            values = np.zeros(len(new.categories[index].levels) + 1)
            values[places], values[-1] = own.values[: len(places)], own.values[-1]
            levels.append(SpreadLevels(index, values))
        elif (column := old.flagged[own.variable - len(old.categories)]) in new.flagged:
            levels.append(replace(own, variable=len(new.categories) + new.flagged.index(column)))
    return replace(intervals, spread=replace(intervals.spread, levels=tuple(levels)))
