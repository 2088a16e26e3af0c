"""A ridge fit on rows in memory, to which the search adds effects a few at a time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ridgeway.model.evaluate import Evaluator
from ridgeway.model.summariser import Summariser
from ridgeway.numerics.arrays import Indices, Mask, Matrix, Vector, rounded
from ridgeway.numerics.effects.evidence import Posterior, Variances, learn_variances
from ridgeway.numerics.summaries.cross_products import CrossProducts, cross_products
from ridgeway.numerics.summaries.gram import is_wide
from ridgeway.search.effects import Effect
from ridgeway.search.variables import Variables

# How much of a row's error variance is judged by its own error, and not by the average.
_OWN_SHARE = 0.7
_KINDS = "straight", "levels", "products", "curve", "pair", "triple"


class WorkingFit:
    """The straight terms and levels, then some effects, with a learned variance for each.

    Targets have mean 0 and variance 1, and the weights average 1 or less.
    """

    def __init__(
        self,
        straight: Summariser,
        variables: Variables,
        rows: Evaluator,
        targets: Matrix,
        weights: Vector,
        room: int,
    ) -> None:
        """`targets` is (versions, rows). Effects can add `room` terms without a copy."""
        self.straight, self.variables, self.rows = straight, variables, rows
        self.targets, self.weights, self._roots = targets, weights, np.sqrt(weights)
        self.effects: list[Effect] = []
        self.left_out: list[int] = []
        # A constant, the targets and the dense terms, times the weights' roots: `_size` in all.
        self._block = straight.block(rows, targets, self._roots, room)
        self._size = len(self._block) - room
        # The cross-products of the block's leading variables, as far as they are known.
        self._squares = np.empty((0, 0))
        # The variable behind each of the straight terms and levels.
        self.owners = _owners(variables)[straight.order]
        self.variances = _first_variances(straight, variables)
        self.posterior: Posterior

    def leave_out(self, variable: int) -> None:
        """Take away an input's straight term, before anything is learned."""
        self._block[1 + len(self.targets) + variable] = 0.0
        self.left_out.append(variable)

    def share_variance(self) -> None:
        """Give all the straight terms the same variance, before anything is learned."""
        components = self.variances.components
        shared = np.where(components < self.variables.inputs, 0, components)
        self.variances = replace(self.variances, components=shared)

    def add(self, effects: Sequence[Effect]) -> None:
        """Add effects' terms, with a first guess of their variances. They replace coarser ones."""
        replaced = {effect.variables for effect in effects}
        self._keep(
            [
                np.full(effect.terms.size, effect.variables not in replaced)
                for effect in self.effects
            ]
        )
        self._make_room(sum(effect.terms.size for effect in effects))
        old = self.variances
        components, shapes, kinds = [old.components], [old.shapes], [old.kinds]
        for number, effect in enumerate(effects):
            values = self._block[self._size : self._size + effect.terms.size]
            np.multiply(effect.terms.values(self.rows), self._roots, out=values)
            self._size += len(values)
            first = len(old.sizes) + 2 * number
            components.append(np.repeat([[first], [first + 1]], len(values), axis=1))
            shapes.append(effect.shapes)
            kinds.append(2 * _KINDS.index(effect.kind) + np.arange(2))
        self.effects += effects
        sizes = np.append(old.sizes, np.full(2 * len(effects), 0.01 * old.noise))
        self.variances = Variances(
            np.hstack(components), np.hstack(shapes), sizes, np.hstack(kinds), old.noise
        )

    def learn(self, factorisations: int) -> None:
        """Update the variances, and the fit."""
        self.posterior = learn_variances(self._summary(), self.variances, factorisations)
        self.variances = self.posterior.variances

    def summary_of(self, rows: Indices) -> CrossProducts:
        """Return the cross-products of some of the rows."""
        block = self._block[: self._size].take(rows, axis=1)
        levels = self.straight.level_sums(self.rows.rows.take(rows), block, self._roots[rows])
        return cross_products(block, len(self.targets), levels)

    def _summary(self) -> CrossProducts:
        """Return the cross-products of all the rows, extending the known ones."""
        block, known = self._block[: self._size], len(self._squares)
        levels = self.straight.level_sums(self.rows.rows, block, self._roots)
        if not levels and is_wide(*block.shape):
            return CrossProducts(len(self.targets), block, False)
        side, new = block[known:] @ block[:known].T, block[known:]
        self._squares = np.block([[self._squares, side.T], [side, new @ new.T]])
        return CrossProducts(len(self.targets), self._squares, True, levels)

    def fitted(self, coef: Vector, intercept: float) -> Vector:
        """Return the values of an equation on the rows."""
        dense = coef[self.straight.level_count :] @ self._block[1 + len(self.targets) : self._size]
        return dense / self._roots + self.straight.level_effects(self.rows.rows, coef) + intercept

    def errors(self) -> tuple[Vector, Vector]:
        """Return each row's weighted error in the last fit, and that error's variance."""
        fitted = self.fitted(self.posterior.coef, self.posterior.intercept)
        residuals = self.weights * (self.targets[0] - fitted)
        average = max(float(residuals @ residuals) / len(residuals), 1e-300)
        # An all but exact fit leaves only rounding, which must not pass for a pattern.
        least = self.variances.noise * self.weights.mean()
        noise = (_OWN_SHARE * residuals**2 + (1 - _OWN_SHARE) * average) * max(1, least / average)
        return residuals, noise

    def influence(self) -> Vector:
        """Return roughly how much of the target each variable's own effect explains."""
        squares = self.posterior.coef**2 * self.posterior.squares
        explained = np.bincount(self.owners, squares[: len(self.owners)], self.variables.count)
        for effect, values in zip(self.effects, self.by_effect(squares), strict=True):
            if effect.kind == "curve":
                explained[effect.variables[0]] += values.sum()
        return rounded(np.asarray(explained, dtype=np.float64))

    def by_effect(self, values: Vector) -> list[Vector]:
        """Cut an entry for each term into those of each effect."""
        ends = np.cumsum([len(self.owners), *(effect.terms.size for effect in self.effects)])
        return np.split(values, ends)[1:-1]

    def prune(self, first: int, least_signal: float) -> None:
        """Drop the terms, from the `first` effect on, that would be shrunk to next to nothing."""
        signal = self.variances.of_terms * self.posterior.squares / self.variances.noise
        pairs = enumerate(self.by_effect(signal))
        self._keep([(own > least_signal) | (number < first) for number, own in pairs])

    def _make_room(self, terms: int) -> None:
        if self._size + terms > len(self._block):
            block = np.empty((self._size + 2 * terms, self._block.shape[1]))
            block[: self._size] = self._block[: self._size]
            self._block = block

    def _keep(self, masks: list[Mask]) -> None:
        """Keep the terms in each effect's mask, closing the gaps in the block in place."""
        is_kept = np.concatenate([np.ones(len(self.owners), dtype=bool), *masks])
        if is_kept.all():
            return
        pairs = zip(self.effects, masks, strict=True)
        self.effects = [own if mask.all() else own.only(mask) for own, mask in pairs if mask.any()]
        old, posterior = self.variances, self.posterior
        self.variances = replace(
            old, components=old.components[:, is_kept], shapes=old.shapes[:, is_kept]
        )
        coef, squares = posterior.coef[is_kept], posterior.squares[is_kept]
        self.posterior = replace(posterior, variances=self.variances, coef=coef, squares=squares)
        head = np.ones(1 + len(self.targets), dtype=bool)
        kept = np.flatnonzero(np.append(head, is_kept[self.straight.level_count :]))
        for place in np.flatnonzero(kept != np.arange(len(kept))):
            self._block[place] = self._block[kept[place]]
        self._size, known = len(kept), kept[kept < len(self._squares)]
        self._squares = self._squares.take(known, axis=0).take(known, axis=1)


def _owners(variables: Variables) -> Indices:
    encoding = variables.encoding
    sizes = [len(kind.shares) for kind in encoding.categories]
    levels = np.repeat(np.arange(variables.inputs, variables.count), sizes)
    return np.concatenate([np.arange(variables.inputs), levels, encoding.flagged]).astype(np.intp)


def _first_variances(straight: Summariser, variables: Variables) -> Variances:
    """Give each input, each category and each input's gaps a variance of its own."""
    gaps, components = len(variables.encoding.flagged), _owners(variables)
    components[len(components) - gaps :] = variables.count + np.arange(gaps)
    is_straight = np.arange(variables.count + gaps) < variables.inputs
    return Variances(
        components=np.tile(components[straight.order], (2, 1)),
        shapes=np.full((2, len(components)), 0.5),
        sizes=np.where(is_straight, min(0.1, 1 / variables.count), 0.01),
        kinds=np.where(is_straight, 0, 2),
        noise=0.5,
    )
