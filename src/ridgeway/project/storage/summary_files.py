"""The files that fitting works from: the fold summaries and the sample."""

import numpy as np

from ridgeway.model.encoding import Rows
from ridgeway.numerics.folds import Folds, Scheme
from ridgeway.numerics.moments import Moments
from ridgeway.numerics.summary import Basis, Summary
from ridgeway.project import paths
from ridgeway.project.storage.parquet_io import description, read_arrays, write_arrays
from ridgeway.steps.helpers.sample import Sample


def write_folds(folds: Folds) -> None:
    arrays = [
        array
        for repeat in folds.repeats
        for fold in repeat
        for array in (np.array(list(vars(fold.moments).values())), fold.factor)
    ]
    write_arrays(paths.SUMMARIES, arrays, (folds.basis, folds.scheme, len(folds.repeats[0])))


def read_folds() -> Folds:
    arrays = read_arrays(paths.SUMMARIES)
    basis, scheme, count = description(paths.SUMMARIES, tuple[Basis, Scheme, int])
    folds = [
        Summary(basis, Moments(*moments), factor)
        for moments, factor in zip(arrays[::2], arrays[1::2], strict=True)
    ]
    return Folds([folds[start : start + count] for start in range(0, len(folds), count)], scheme)


def write_sample(sample: Sample) -> None:
    floats = [sample.rows.numbers, sample.target, sample.weights]
    whole = [sample.row_numbers, sample.rows.codes, sample.folds, sample.blocks]
    write_arrays(paths.SAMPLE, [*floats, sample.is_training, sample.is_outlier, *whole])


def read_sample() -> Sample:
    numbers, target, weights, training, outlier, *whole = read_arrays(paths.SAMPLE)
    rows, codes, folds, blocks = (array.astype(np.int64) for array in whole)
    masks = training > 0, outlier > 0
    return Sample(rows, Rows(numbers, codes), target, weights, *masks, folds, blocks)
