"""A model without the columns that it makes no use of, so that a new table need not have them."""

from collections.abc import Collection
from dataclasses import replace
from itertools import compress

import numpy as np

from ridgeway.model.design import Design, EffectTerms
from ridgeway.model.encoding import Encoding, Rows
from ridgeway.model.equation import original_units
from ridgeway.model.fitted import Model
from ridgeway.model.intervals import RowIntervals
from ridgeway.model.profile import Profile, TrainingRows
from ridgeway.model.terms.axis import Axis
from ridgeway.model.terms.products import Products
from ridgeway.numerics.arrays import Mask


def columns_read(model: Model) -> set[str]:
    """Return the columns behind the terms whose coefficient is not 0."""
    return {name for own in compress(model.design.columns(), model.coef != 0) for name in own}


def terms_within(design: Design, columns: Collection[str]) -> Mask:
    """Return which terms read none but these columns."""
    return np.array(list(map(set(columns).issuperset, design.columns())), dtype=bool)


class Narrowing:
    """Renumbers what belongs to an encoding for some of its columns."""

    def __init__(self, encoding: Encoding, columns: Collection[str]) -> None:
        self._encoding, self._columns = encoding, set(columns)
        # The positions of what stays.
        self._inputs = [at for at, name in enumerate(encoding.inputs) if name in self._columns]
        kinds = enumerate(encoding.categories)
        self._categories = [at for at, kind in kinds if kind.column in self._columns]

    def rows(self, rows: Rows) -> Rows:
        """Return the rows as the narrower model encodes them."""
        return Rows(rows.numbers[self._inputs], rows.codes[self._categories])

    def blanked(self, rows: Rows) -> Rows:
        """Return the rows with every other column made a constant, which can teach nothing."""
        numbers, codes = np.zeros_like(rows.numbers), np.zeros_like(rows.codes)
        numbers[self._inputs] = rows.numbers[self._inputs]
        codes[self._categories] = rows.codes[self._categories]
        return Rows(numbers, codes)

    def model(self, model: Model) -> Model:
        """Return a model that predicts the same. The other columns' coefficients must all be 0."""
        is_kept = terms_within(model.design, self._columns)
        assert not model.coef[~is_kept].any()
        effects = self._effects(
            model.effect_terms.only(is_kept[len(is_kept) - model.effect_terms.size :])
        )
        mean, scale, coef = model.mean[self._inputs], model.scale[self._inputs], model.coef[is_kept]
        design = Design(self._narrow_encoding(), model.degree, mean, scale, effects)
        limits, priors = replace(model.limits, time=None), model.prior_deviations
        if (time := model.limits.time) and time[0] in self._inputs:
            limits = replace(limits, time=(self._inputs.index(time[0]), time[1]))
        return replace(
            model,
            terms=design.names(),
            coef=coef,
            original_units=original_units(design, coef, model.intercept),
            mean=mean,
            scale=scale,
            encoding=design.encoding,
            effect_terms=effects,
            prior_deviations=priors[is_kept] if len(priors) else priors,
            limits=limits if limits.time else replace(limits, floor_follows_trend=False),
            row_intervals=model.row_intervals and self._intervals(model.row_intervals),
            profile_source=self._profile(model.profile_source),
        )

    def _narrow_encoding(self) -> Encoding:
        old, inputs, columns = self._encoding, self._inputs, self._columns
        return replace(
            old,
            inputs=tuple(old.inputs[at] for at in inputs),
            dates=tuple(name for name in old.dates if name in columns),
            booleans=tuple(name for name in old.booleans if name in columns),
            units={name: own for name, own in old.units.items() if name in columns},
            fill=old.fill[inputs],
            low=old.low[inputs],
            high=old.high[inputs],
            clip_low=None if old.clip_low is None else old.clip_low[inputs],
            clip_high=None if old.clip_high is None else old.clip_high[inputs],
            flagged=tuple(inputs.index(at) for at in old.flagged if at in inputs),
            categories=tuple(old.categories[at] for at in self._categories),
            missing_codes={name: own for name, own in old.missing_codes.items() if name in columns},
        )

    def _effects(self, effects: EffectTerms) -> EffectTerms:
        return EffectTerms(
            tuple(replace(own, axes=tuple(map(self._axis, own.axes))) for own in effects.curves),
            tuple(map(self._products, effects.products)),
            tuple(
                replace(own, axes=tuple(map(self._axis, own.axes))) for own in effects.interactions
            ),
        )

    def _products(self, products: Products) -> Products:
        used = sorted({at for pair in products.pairs for at in pair})
        pairs = tuple((used.index(one), used.index(other)) for one, other in products.pairs)
        return Products(tuple(self._axis(products.axes[at]) for at in used), pairs)

    def _axis(self, axis: Axis) -> Axis:
        among = self._inputs if axis.is_numeric else self._categories
        return replace(axis, index=among.index(axis.index))

    def _intervals(self, intervals: RowIntervals) -> RowIntervals:
        # A spread reads the equation's value and the inputs, and the categories and the gaps.
        numbers, spread = [0, *(1 + at for at in self._inputs)], intervals.spread
        gaps = enumerate(self._encoding.flagged, start=len(self._encoding.categories))
        groups = self._categories + [place for place, at in gaps if at in self._inputs]
        curves = (own for own in spread.curves if own.variable in numbers)
        levels = (own for own in spread.levels if own.variable in groups)
        spread = replace(
            spread,
            curves=tuple(replace(own, variable=numbers.index(own.variable)) for own in curves),
            levels=tuple(replace(own, variable=groups.index(own.variable)) for own in levels),
        )
        return replace(intervals, spread=spread)

    def _profile(self, source: Profile | TrainingRows | None) -> Profile | TrainingRows | None:
        if isinstance(source, Profile):
            return Profile(tuple(own for own in source.columns if own.column in self._columns))
        return source and source._replace(rows=self.rows(source.rows))
