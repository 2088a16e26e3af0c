"""Picking the interactions to add to a fit, by what they would explain of its residuals."""

from collections.abc import Sequence

import numpy as np

from ridgeway.model.terms.interaction import Interaction
from ridgeway.numerics.arrays import Vector, rounded
from ridgeway.numerics.effects.screening import Blocks, blocks_of, further_gain, gains, orthogonal
from ridgeway.search.effects import Effect, interaction
from ridgeway.search.working_fit import WorkingFit

# How many functions of an input and of a category are screened: for pairs, and for triples.
_OF_INPUT, _OF_CATEGORY, _OF_PAIR = 8, 24, 4
# How many of the best pairs are tried with a third variable, and with finer knots.
_MOST_IN_TRIPLES, _MOST_REFINED = 6, 8
# A round takes no more interactions than can have this many terms on average.
_TERMS_EACH = 24
# Screening costs rows × functions². The least influential variables sit out to keep it to this.
_MOST_WORK, _MOST_FUNCTIONS = 3e9, 400


class Screen:
    """Remembers the variables' functions on the rows, and what was picked in earlier rounds."""

    def __init__(self, fit: WorkingFit, candidates: Sequence[int]) -> None:
        """`candidates` are the variables that may interact, the most influential first."""
        self._fit, variables = fit, fit.variables
        room = min(_MOST_FUNCTIONS, (_MOST_WORK / len(fit.weights)) ** 0.5)
        # With many variables, it is better to screen each one coarsely than to leave some out.
        thinning = 2 if len(candidates) * _OF_INPUT > room else 1
        self._chosen, self._values, self._roughness = [], [], []
        for variable in candidates:
            most = (_OF_INPUT if variables.is_numeric(variable) else _OF_CATEGORY) // thinning
            size = min(most, variables.functions(variable))
            if size and (room := room - size) >= 0:
                is_numeric = variables.is_numeric(variable)
                axis = (
                    variables.curve_axis(variable) if is_numeric else variables.axis(variable, size)
                )
                values, kept = orthogonal(axis.values(fit.rows, size))
                if not len(kept):
                    continue
                self._chosen.append(variable)
                self._values.append(values)
                self._roughness.append(axis.roughness[kept])
            if room <= 0:
                break
        # Among more pairs, some gain more by chance.
        self.least_gain = max(2.0, 0.4 + np.log(len(self._chosen) or 1))
        self._picked: dict[tuple[int, ...], float] = {}

    def pick(self, most_terms: int, including: int | None = None) -> list[Effect]:
        """Return interactions that add enough evidence, sharing the terms by √gain.

        Some may be finer versions of those that the fit has. All have the variable `including`.
        """
        if len(self._chosen) < 2:
            return []
        errors = self._fit.errors()
        found = self._gains(*errors)
        present = {own.variables: own for own in self._fit.effects if own.kind == "pair"}
        if including is not None:
            found, present = {key: own for key, own in found.items() if including in key}, {}
        largest = sorted(present, key=lambda key: -present[key].terms.size)[:_MOST_REFINED]
        for key in largest:
            if (gain := self._further_gain(present[key], *errors)) > self.least_gain:
                found[key] = gain
        ranked = sorted(found, key=lambda key: (-rounded(found[key]), key))[
            : max(most_terms // _TERMS_EACH, 1)
        ]
        total, effects = sum(found[key] ** 0.5 for key in ranked), []
        for key in ranked:
            share = min(most_terms * found[key] ** 0.5 / total, 16 + 8 * found[key])
            before = present[key].terms.size if key in present else 0
            effects.append(
                interaction(self._fit.variables, key, before + max(int(share + 1e-6), 4))
            )
            most_terms -= effects[-1].terms.size - before
            total = max(total - found[key] ** 0.5, 1e-9)
            self._picked.setdefault(key, found[key])
        return effects

    def _further_gain(self, effect: Effect, residuals: Vector, noise: Vector) -> float:
        """Return what the next finest terms of a pair would add."""
        terms = interaction(self._fit.variables, effect.variables, 4 * effect.terms.size).terms
        assert isinstance(terms, Interaction) and isinstance(effect.terms, Interaction)
        shapes = np.zeros([axis.size for axis in terms.axes])
        shapes[terms.functions] = 1.0
        shapes[effect.terms.functions] = 0.0
        shapes *= np.outer(*(1 / axis.roughness for axis in terms.axes))
        if not shapes.any():
            return 0.0
        left, right = (axis.values(self._fit.rows) for axis in terms.axes)
        return further_gain(left, right, shapes, residuals, noise)

    def _gains(self, residuals: Vector, noise: Vector) -> dict[tuple[int, ...], float]:
        singles = blocks_of(self._values, self._roughness)
        pairs: list[tuple[int, ...]] = [key for key in self._picked if len(key) == 2]
        pairs = sorted(pairs, key=lambda key: -rounded(self._picked[key]))[:_MOST_IN_TRIPLES]
        alone: list[tuple[int, ...]] = [(variable,) for variable in self._chosen]
        sides = [(alone, singles)]
        sides += [(pairs, self._products(pairs))] if pairs else []
        found: dict[tuple[int, ...], float] = {}
        for heads, blocks in sides:
            gain = gains(blocks, singles, residuals, noise)
            for row, column in np.argwhere(gain > self.least_gain):
                key = tuple(sorted({*heads[row], self._chosen[column]}))
                if len(key) > len(heads[row]) and key not in self._picked:
                    found.setdefault(key, float(gain[row, column]))
        return found

    def _products(self, pairs: list[tuple[int, ...]]) -> Blocks:
        values, roughness = [], []
        for pair in pairs:
            one, other = (self._chosen.index(variable) for variable in pair)
            product = self._values[one][:_OF_PAIR, None] * self._values[other][:_OF_PAIR]
            values.append(product.reshape(-1, product.shape[-1]))
            rough: Vector = np.outer(
                self._roughness[one][:_OF_PAIR], self._roughness[other][:_OF_PAIR]
            )
            roughness.append(rough.ravel())
        return blocks_of(values, roughness)
