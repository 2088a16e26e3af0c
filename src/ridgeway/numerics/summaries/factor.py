"""A small matrix with the same cross-products as a long one."""

import numpy as np

from ridgeway.numerics.arrays import Matrix, reciprocal

# Below this many multiplications, QR takes about a millisecond and needs no shortcut.
_SMALL = 5_000_000
# A term with less of its length outside the span of earlier terms loses digits in cross-products.
_INDEPENDENT = 0.01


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
    try:
        lower = np.linalg.cholesky(gram)
    except np.linalg.LinAlgError:
        lower = np.linalg.cholesky(gram + 1e-9 * np.eye(terms))
    else:
        if np.diag(lower).min() > _INDEPENDENT:
            return np.asarray(lower * length[:, None])

    is_strong = np.diag(lower) > _INDEPENDENT
    strong, weak = np.flatnonzero(is_strong), np.flatnonzero(~is_strong)
    if len(weak) > len(strong):
        return _by_qr(block)
    strong_gram = gram[np.ix_(strong, strong)]
    slopes = np.linalg.solve(strong_gram, gram[np.ix_(strong, weak)]).T
    to_residuals = np.zeros((len(weak), terms))
    to_residuals[:, strong] = -slopes
    to_residuals[np.arange(len(weak)), weak] = 1.0
    lower = np.linalg.cholesky(strong_gram)
    factor = np.zeros((terms, terms))
    factor[strong, : len(strong)] = lower
    factor[weak, : len(strong)] = slopes @ lower
    factor[weak, len(strong) :] = _by_qr((to_residuals * inverse) @ block)
    return np.multiply(factor, length[:, None], out=factor)


def _by_qr(block: Matrix) -> Matrix:
    return np.ascontiguousarray(np.transpose(np.linalg.qr(block.T, mode="r")), dtype=np.float64)
