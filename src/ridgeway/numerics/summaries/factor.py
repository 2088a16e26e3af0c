"""A small matrix with the same cross-products as a long one."""

import numpy as np

from ridgeway.numerics.arrays import Matrix, reciprocal

# Below this many multiplications, QR takes about a millisecond and needs no shortcut.
_SMALL = 5_000_000
# A term with less of its length outside the span of earlier terms loses digits in cross-products.
_INDEPENDENT = 0.01
# Slopes beyond this show that the terms regressed on are nearly dependent after all.
_STEEP = 100


def compress(block: Matrix) -> Matrix:
    """Return F with F F' = B B' and no more columns than rows, for a block B (terms, rows).

    Cholesky of the cross-products is several times quicker than QR, but squares the condition
    number. So it serves only the clearly independent terms. The others are regressed on those,
    and their residuals, taken from the rows themselves, go through QR.
    """
    terms, rows = block.shape
    if rows <= terms:
        return block
    if rows * terms**2 < _SMALL:
        return _by_qr(block)
    gram = block @ block.T
    length = np.sqrt(np.diag(gram))
    inverse = reciprocal(length)
    gram *= np.outer(inverse, inverse)
    if (lower := _cholesky_if_independent(gram)) is not None:
        return np.asarray(lower * length[:, None])

    is_strong = np.diag(np.linalg.cholesky(gram + 1e-9 * np.eye(terms))) > _INDEPENDENT
    strong, weak = np.flatnonzero(is_strong), np.flatnonzero(~is_strong)
    strong_gram = gram[np.ix_(strong, strong)]
    # The damping can make a term that many others add up to look independent.
    if len(weak) > len(strong) or (lower := _cholesky_if_independent(strong_gram)) is None:
        return _by_qr(block)
    slopes = np.linalg.solve(strong_gram, gram[np.ix_(strong, weak)]).T
    if np.abs(slopes).max(initial=0) > _STEEP:
        return _by_qr(block)
    to_residuals = np.zeros((len(weak), terms))
    to_residuals[:, strong] = -slopes
    to_residuals[np.arange(len(weak)), weak] = 1.0
    factor = np.zeros((terms, terms))
    factor[strong, : len(strong)] = lower
    factor[weak, : len(strong)] = slopes @ lower
    factor[weak, len(strong) :] = _by_qr((to_residuals * inverse) @ block)
    return np.multiply(factor, length[:, None], out=factor)


def _cholesky_if_independent(gram: Matrix) -> Matrix | None:
    try:
        lower = np.linalg.cholesky(gram)
    except np.linalg.LinAlgError:
        return None
    return np.asarray(lower, dtype=np.float64) if np.diag(lower).min() > _INDEPENDENT else None


def _by_qr(block: Matrix) -> Matrix:
    return np.ascontiguousarray(np.transpose(np.linalg.qr(block.T, mode="r")), dtype=np.float64)
