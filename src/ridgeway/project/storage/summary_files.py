"""The files that fitting works from: the fold summaries and the sample."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from ridgeway.model.encoding import Rows
from ridgeway.numerics.moments import Moments
from ridgeway.numerics.priors import Priors
from ridgeway.numerics.summaries.cross_products import CrossProducts
from ridgeway.numerics.summaries.level_gram import LevelSums
from ridgeway.numerics.summaries.summary import Basis, Summary
from ridgeway.numerics.validation.effect_folds import EffectFolds, Layout
from ridgeway.numerics.validation.folds import AnyFolds, Scheme
from ridgeway.numerics.validation.level_folds import LevelFolds
from ridgeway.numerics.validation.polynomial_folds import PolynomialFolds
from ridgeway.project import paths
from ridgeway.project.storage.array_files import read_arrays, write_arrays
from ridgeway.runtime.records import record
from ridgeway.steps.helpers.results import Effects, Inputs, Preprocessor
from ridgeway.steps.helpers.sample import Sample


@record
class _About:
    """What the arrays of a file of summaries are. It has a basis, or else the rest."""

    scheme: Scheme
    repeats: int
    folds: int
    basis: Basis | None = None
    layout: Layout | None = None
    priors: Priors | None = None
    level_sizes: tuple[int, ...] = ()


def write_folds(folds: AnyFolds) -> None:
    """Write the folds' summaries."""
    write_arrays(paths.SUMMARIES, *_of_folds(folds))


def read_folds() -> AnyFolds:
    """Return the folds' summaries."""
    arrays, about = read_arrays(paths.SUMMARIES, _About)
    return _folds(iter(arrays), about)


def write_sample(sample: Sample) -> None:
    """Write the sample of the non-test rows."""
    write_arrays(paths.SAMPLE, _of_sample(sample))


def read_sample() -> Sample:
    """Return the sample of the non-test rows."""
    return _sample(iter(read_arrays(paths.SAMPLE, type(None))[0]))


def write_final_inputs(inputs: Inputs) -> None:
    """Write all that the final fit needs, as one file."""
    arrays, about = _of_folds(inputs.folds)
    records = about, inputs.preprocessor, inputs.effects
    write_arrays(paths.FINAL_SUMMARY, [*_of_sample(inputs.sample), *arrays], records)


def read_final_inputs() -> Inputs:
    """Return all that the final fit needs."""
    stored, records = read_arrays(paths.FINAL_SUMMARY, tuple[_About, Preprocessor, Effects])
    arrays, (about, preprocessor, effects) = iter(stored), records
    sample = _sample(arrays)
    return Inputs(_folds(arrays, about), preprocessor, effects, sample)


def _of_folds(folds: AnyFolds) -> tuple[list[np.ndarray], _About]:
    summaries = [fold for repeat in folds.repeats for fold in repeat]
    sizes, arrays = (len(folds.repeats), len(folds.repeats[0])), []
    if isinstance(folds, PolynomialFolds):
        for fold in summaries:
            arrays += [np.array(list(vars(fold.moments).values())), fold.factor]
        return arrays, _About(folds.scheme, *sizes, folds.basis)
    assert isinstance(folds, EffectFolds)
    for fold in [*summaries, *folds.as_future]:
        arrays.append(fold.values)
        arrays += [fold.levels.cells, fold.levels.weights, fold.levels.sums] if fold.levels else []
    levels = summaries[0].levels.sizes if summaries[0].levels else ()
    return arrays, _About(folds.scheme, *sizes, None, folds.layout, folds.priors, levels)


def _folds(arrays: Iterator[np.ndarray], about: _About) -> AnyFolds:
    starts = range(0, about.repeats * about.folds, about.folds)
    if about.basis:
        factors = [Summary(about.basis, Moments(*moments), next(arrays)) for moments in arrays]
        return PolynomialFolds([factors[at : at + about.folds] for at in starts], about.scheme)
    assert about.layout and about.priors
    summaries = []
    for values in arrays:
        levels = None
        if about.level_sizes:
            levels = LevelSums(about.level_sizes, *islice(arrays, 3))
        # Rows are kept only if they are fewer than the variables.
        is_square = values.shape[0] == values.shape[1]
        summaries.append(CrossProducts(len(about.layout.target_origins), values, is_square, levels))
    repeats = [summaries[at : at + about.folds] for at in starts]
    if not about.priors.by_shape:
        return LevelFolds(repeats, about.scheme, about.layout)
    return EffectFolds(repeats, about.scheme, about.layout, about.priors, summaries[starts.stop :])


def _of_sample(sample: Sample) -> list[np.ndarray]:
    row_numbers, rows, *others = vars(sample).values()
    return [row_numbers, rows.numbers, rows.codes, *others]


def _sample(arrays: Iterator[np.ndarray]) -> Sample:
    row_numbers, numbers, codes, *others = islice(arrays, 9)
    return Sample(row_numbers, Rows(numbers, codes), *others)
