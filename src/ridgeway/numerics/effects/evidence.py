"""Learning a prior variance for each effect, by MacKay's updates of the evidence."""

import numpy as np

from ridgeway.numerics.arrays import Indices, Matrix, Vector
from ridgeway.numerics.solvers.conjugate_gradients import System
from ridgeway.numerics.summaries.cross_products import LOST_IN_ROUNDING, CrossProducts
from ridgeway.runtime.records import record

# Each variance is pulled towards the pool of its kind, as if by this many more terms.
_POOL = 0.5
# The pool is a power mean. A plain mean would let a few large effects vouch for many idle ones.
_POOL_POWER = 0.3
_UPDATES_PER_FACTORISATION = 2


@record
class Variances:
    """Term j has the prior variance Σ sizes[components[:, j]] × shapes[:, j].

    A term has two components, a smooth one and a rough one. Each is shared by its whole effect.
    """

    components: Indices
    shapes: Matrix
    # For each component: how large it is, and the pool that it is pulled towards.
    sizes: Vector
    kinds: Indices
    noise: float

    @property
    def of_terms(self) -> Vector:
        """Each term's prior variance."""
        return np.asarray((self.sizes[self.components] * self.shapes).sum(axis=0))


@record
class Posterior:
    """Learned variances, and the ridge fit that they give."""

    variances: Variances
    coef: Vector
    intercept: float
    # Each term's centred sum of squares.
    squares: Vector
    # The log likelihood of the target under the variances of that fit, up to a constant.
    evidence: float


def learn_variances(
    summary: CrossProducts, start: Variances, factorisations: int, target: int = 0
) -> Posterior:
    """Return variances under which the target is more likely than under `start`.

    A component's size becomes its terms' squared coefficients over their degrees of freedom.
    Each factorisation costs terms³, so between two of them the update is repeated with each
    term's evidence held fixed. The summary's weight counts as its number of rows.
    """
    rows = summary.weight
    mean, total, products = summary.centred(target)
    least_noise = max(LOST_IN_ROUNDING * total, 1e-300)
    variances, every = start, np.arange(len(products))
    for _ in range(factorisations):
        scale = np.sqrt(variances.of_terms / variances.noise)
        system = System(summary.gram(every, scale), np.ones(len(scale)))
        scaled = system.solve((scale * products)[None], 1e-2 * variances.noise**0.5)[0]
        coef = scale * scaled
        freedom = system.freedom()
        errors = total - 2 * coef @ products + scaled @ system.gram.times(scaled)
        noise = max(errors / max(rows - 1 - freedom.sum(), 0.5), least_noise)
        variances = _updated(variances, coef, freedom, float(noise))
    intercept = mean - coef @ summary.sums(0)[1] / rows
    unexplained = max(total - coef @ products, least_noise)
    evidence = -(system.inverse.log_volume() + (rows - 1) * np.log(unexplained)) / 2
    return Posterior(variances, coef, float(intercept), summary.squares(), float(evidence))


def _updated(variances: Variances, coef: Vector, freedom: Vector, noise: float) -> Variances:
    components, kinds, count = variances.components, variances.kinds, len(variances.sizes)
    before, sizes = variances.of_terms, variances.sizes
    for update in range(_UPDATES_PER_FACTORISATION):
        parts = sizes[components] * variances.shapes
        now = parts.sum(axis=0)
        ratio = now / before * (variances.noise / noise if update else 1.0)
        growth = ratio / (1 - freedom + ratio * freedom)
        shares = parts / now
        summed, used = (
            np.bincount(components.ravel(), (shares * own).ravel(), count)
            for own in ((growth * coef) ** 2 / now, growth * freedom)
        )
        squares = sizes * summed
        powers = used * (squares / (used + 1e-12)) ** _POOL_POWER
        pool = (np.bincount(kinds, powers) / (np.bincount(kinds, used) + 1e-9))[kinds] ** (
            1 / _POOL_POWER
        )
        sizes = np.maximum((squares + _POOL * pool) / (used + _POOL), 1e-14 * noise)
    return Variances(components, variances.shapes, sizes, kinds, noise)
