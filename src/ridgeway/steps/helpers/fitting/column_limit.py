"""`select.max_columns`: each training set chooses its own columns, so no fold is flattered."""

from dataclasses import replace
from functools import cache

import numpy as np

from ridgeway.model.design import Design
from ridgeway.model.fitted import Model
from ridgeway.model.narrow import Narrowing, columns_read
from ridgeway.model.track_record import marks_of
from ridgeway.numerics.arrays import Indices, Mask
from ridgeway.numerics.candidate import Candidate
from ridgeway.numerics.solvers.solvable import Solvable
from ridgeway.numerics.validation.folds import AnyFolds
from ridgeway.numerics.validation.subsets import best_subset
from ridgeway.runtime.errors import UserError, counted, quoted_list
from ridgeway.settings.sections import SelectSettings
from ridgeway.steps.helpers.results import Effects, Preprocessor
from ridgeway.steps.helpers.run import Run
from ridgeway.steps.helpers.sample import Sample


def _column_limit(run: Run, settings: SelectSettings) -> int | None:
    """Return the most columns that a model may read, if that is fewer than there are."""
    most = settings.max_columns
    return most if most and most < len(run.preprocessor.encoding.columns) else None


def limited_folds(run: Run, settings: SelectSettings) -> AnyFolds:
    """Return the run's folds, with problems that keep to the limit on columns."""
    if (most := _column_limit(run, settings)) and not run.folds.is_narrowed:
        _limit(run.folds, run.preprocessor, run.effects, most)
    return run.folds


def _limit(folds: AnyFolds, preprocessor: Preprocessor, effects: Effects, most: int) -> None:
    encoding, free = preprocessor.encoding, _free_columns(preprocessor, effects)
    if len(free) > most:
        raise UserError(
            f"select.max_columns is {most}, but {counted(len(free), 'column')} are unpenalised, "
            f"and so in every model: {quoted_list(free)}.\nRaise select.max_columns, or take some "
            "off data.unpenalized and effects.penalty_factors."
        )
    places = {name: place for place, name in enumerate(encoding.columns)}
    row_weight = sum(fold.weight for fold in folds.repeats[0]) / preprocessor.rows

    @cache
    def reads(candidate: Candidate) -> Indices:
        terms = effects.terms_of(candidate)
        design = Design(encoding, candidate.degree, encoding.fill, preprocessor.deviation, terms)
        columns = [[places[name] for name in own] for own in design.columns()]
        widest = max(map(len, columns))
        return np.array([own + [-1] * (widest - len(own)) for own in columns])

    def choose(candidate: Candidate, problem: Solvable) -> Mask:
        # Effects have learned their penalties. The others get one as mild as a single row.
        is_learned = candidate.shape != "polynomial" and not candidate.is_baseline
        required, rows = [places[name] for name in free], problem.weight / row_weight
        alpha = 1.0 if is_learned else row_weight
        return best_subset(problem, reads(candidate), required, most, rows, alpha)

    folds.narrow(choose)


def _free_columns(preprocessor: Preprocessor, effects: Effects) -> list[str]:
    factors = effects.penalty_factors
    return [name for name in preprocessor.encoding.columns if factors.get(name) == 0]


def without_idle_columns(run: Run, model: Model) -> Model:
    """Return the model with only the columns that it reads, if there is a limit on them."""
    if not _column_limit(run, run.settings.select):
        return model
    columns = columns_read(model).union(_free_columns(run.preprocessor, run.effects))
    # Even the mean needs a column, to count a new table's rows by.
    return on_columns(model, columns or set(model.encoding.columns[:1]), run.sample)


def on_columns(model: Model, columns: set[str], sample: Sample) -> Model:
    """Return the model with only these columns, still able to recognise its training table."""
    narrowing = Narrowing(model.encoding, columns)
    if record := model.track_record:
        marks, rows_differ = marks_of(narrowing.rows(sample.rows), sample.target)
        table = replace(record.table, marks=marks, rows_differ=rows_differ)
        model = replace(model, track_record=replace(record, table=table))
    return narrowing.model(model)
