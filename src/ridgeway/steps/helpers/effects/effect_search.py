"""Running the search for effects once for each set of held-out rows, and uniting what it finds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ridgeway.model.design import EffectTerms
from ridgeway.model.summariser import Summariser
from ridgeway.numerics.arrays import Indices
from ridgeway.numerics.candidate import Shape
from ridgeway.numerics.priors import Prior, Priors, Steering
from ridgeway.numerics.target_scale import scales_for, to_scale
from ridgeway.numerics.validation.folds import Scheme, held_folds
from ridgeway.runtime.parallel import blas_threads
from ridgeway.search.choices import (
    allow_for_groups,
    allow_for_width,
    finds_nothing,
    search_each,
    settle_time,
    time_interacts,
)
from ridgeway.search.examples import Examples, Holdout
from ridgeway.search.learned import Learned, along_time, only_the_mean, richest, with_effects
from ridgeway.search.scale import choose_scale
from ridgeway.search.scope import Scope
from ridgeway.search.union import unite
from ridgeway.search.variables import Variables
from ridgeway.settings.sections import EffectSettings
from ridgeway.steps.helpers.effects.requested import (
    listed_curves,
    listed_interactions,
)
from ridgeway.steps.helpers.effects.steering import steering_of
from ridgeway.steps.helpers.results import Effects, Preprocessor
from ridgeway.steps.helpers.row_records import RowCounts
from ridgeway.steps.helpers.sample import Sample

# With this many rows, and so many for each variable, one search flatters scores by under 1%.
_ROWS_FOR_ONE_SEARCH, _ROWS_PER_VARIABLE = 3_000, 150
# Unless it explains less than this share of the variance, where 1% could be all of it.
_CLEARLY_SOMETHING = 0.05
# With more folds than this, neighbouring folds share a search that sees none of them.
_MOST_SEARCHES, _MOST_SEARCHES_IF_LONG = 10, 3


def search_effects(
    plain: Effects,
    preprocessor: Preprocessor,
    sample: Sample,
    counts: RowCounts,
    settings: EffectSettings,
) -> Effects:
    """Return `plain` with the target's scale, the terms and the priors that the sample supports."""
    usable = np.flatnonzero(~sample.is_outlier)
    examples = Examples(sample.rows, sample.target, sample.weights).take(usable)
    seeds = plain.fold_seeds[: 1 if counts.fold_seeds_are_automatic else None]
    folds = sample.folds[: len(seeds), usable]
    scope = _scope(preprocessor, examples, settings, plain.signs)
    independent = min(counts.groups or np.inf, counts.rows["train"])
    is_long = independent >= max(_ROWS_FOR_ONE_SEARCH, _ROWS_PER_VARIABLE * scope.variables.count)
    most = _MOST_SEARCHES_IF_LONG if is_long else _MOST_SEARCHES
    holdouts, of_split = _holdouts(folds, counts.scheme, preprocessor.folds, most)
    scored = [own for own in holdouts[: len(holdouts) // len(seeds)] if all(map(len, own))]

    scale = plain.target_scale
    if preprocessor.target_scale == "auto" and not preprocessor.is_polynomial:
        with blas_threads(1):
            scale = choose_scale(scope, examples, scored, scales_for(preprocessor.target_range[0]))
    examples = examples._replace(target=to_scale(examples.target, scale))
    scope = allow_for_width(scope, examples, scored)
    if counts.groups:
        scope = allow_for_groups(scope, examples, scored, sample.blocks[usable])

    everything = Holdout(np.arange(len(usable)), np.empty(0, dtype=np.intp))
    may_search_once = is_long and counts.scheme == "rotating"
    found = search_each(scope, examples, [everything]) if may_search_once else []
    if found and richest(found[0]).explained > _CLEARLY_SOMETHING:
        holdouts, of_split, is_noise = [everything], [0] * len(of_split), False
    else:
        scope = settle_time(scope, examples, holdouts)
        found = search_each(scope, examples, holdouts)
        is_noise = finds_nothing(scope, examples, holdouts, found)
    if is_noise:
        scale = plain.target_scale
        found = [only_the_mean(scope, to_scale(sample.target[usable], scale))] * len(found)
    has_time = time_interacts(scope, examples, holdouts, found)
    if counts.scheme == "forward":
        # No forward fold trains on the latest rows, and the chosen model must learn from them.
        found += found[:1] if is_noise else search_each(scope, examples, [everything])
        holdouts.append(everything)
    found = [*map(along_time, found)] if has_time else found
    terms, priors = _united(plain, scope, found, holdouts, of_split)
    return replace(plain, target_scale=scale, fold_seeds=seeds, terms=terms, priors=priors)


def _united(
    plain: Effects,
    scope: Scope,
    found: Sequence[Mapping[Shape, Learned]],
    holdouts: Sequence[Holdout],
    of_split: Sequence[int],
) -> tuple[EffectTerms, Priors]:
    """Return all the searches' terms, and their priors. A search of more rows counts for more."""
    shares = np.array([float(len(training)) ** 2 for training, _ in holdouts])
    terms, by_shape = unite(scope.variables, found, shares / shares.sum())
    design = with_effects(scope.straight.design, terms)
    steering = steering_of(design, plain)
    positions = (0, *(1 + search for search in of_split))
    return terms, Priors(_with_free_terms(by_shape, steering), positions, steering)


def _scope(
    preprocessor: Preprocessor,
    examples: Examples,
    settings: EffectSettings,
    signs: dict[str, int],
) -> Scope:
    variables = Variables(preprocessor.encoding, examples.rows, examples.weights, signs)
    curves = listed_curves(settings, variables)
    interactions = listed_interactions(settings, variables)
    if preprocessor.is_polynomial:
        curves, interactions = curves or (), interactions or ()
    straight = Summariser(preprocessor.design(EffectTerms()))
    return Scope(straight, variables, curves, interactions, preprocessor.time_input)


def _holdouts(
    folds: Indices, scheme: Scheme, count: int, most: int
) -> tuple[list[Holdout], list[int]]:
    """Return the rows of each search, and for each split of the folds, the search that it takes."""
    layout = held_folds(scheme, count)
    holdouts: list[Holdout] = []
    of_split = []
    for repeat in folds:
        for splits in np.array_split(np.arange(len(layout)), min(len(layout), most)):
            held = [fold for split in splits for fold in layout[split]]
            is_held = np.isin(repeat, held)
            is_training = repeat < min(held) if scheme == "forward" else ~is_held
            of_split += [len(holdouts)] * len(splits)
            holdouts.append(Holdout(np.flatnonzero(is_training), np.flatnonzero(is_held)))
    return holdouts, of_split


def _with_free_terms(
    by_shape: Mapping[Shape, Sequence[Prior]], steering: Steering
) -> dict[Shape, tuple[Prior, ...]]:
    """A free term's deviation is only its unit, and must not be so small that it is lost."""

    def lifted(prior: Prior) -> Prior:
        is_free = steering.factors[: len(prior.deviations)] == 0
        return replace(prior, deviations=np.maximum(prior.deviations, prior.noise * is_free))

    return {shape: tuple(map(lifted, priors)) for shape, priors in by_shape.items()}
