import numpy as np
import pytest
from sklearn.preprocessing import PolynomialFeatures

from ridgeway.numerics.arrays import copies
from ridgeway.numerics.keys import cut_points, even_cut_points, ordered_keys, part_of
from ridgeway.numerics.moments import measure, pool, quantiles
from ridgeway.numerics.polynomial import expand, term_names
from ridgeway.numerics.summaries.factor import compress
from ridgeway.numerics.summaries.summary import Basis, merge, summarise

RANDOM = np.random.default_rng(0)


def test_terms_are_named_and_ordered_as_in_scikit_learn():
    x, names = RANDOM.normal(size=(5, 3)), ["rm", "a b", "z"]
    reference = PolynomialFeatures(4, include_bias=False).fit(x)
    assert term_names(names, 4) == tuple(reference.get_feature_names_out(names))
    assert pytest.approx(reference.transform(x)) == expand(x.T, 4).T


def test_merged_parts_have_the_cross_products_of_the_whole():
    x = RANDOM.normal(size=(300, 3)) * [1, 1e3, 1e-3] + [0, 1e6, 5]
    x[:100] += [3, 0, 0.01]
    y = RANDOM.normal(size=300)
    parts = np.split(np.vstack([x.T, y]), [1, 100, 104], axis=1)
    factor = merge([summarise(part, Basis(3, 3)) for part in parts]).factor
    terms = PolynomialFeatures(3).fit_transform((x - x.mean(axis=0)) / x.std(axis=0))
    whole = np.column_stack([terms, y - y.mean()])
    assert factor.shape == (21, 21)
    assert factor @ factor.T == pytest.approx(whole.T @ whole, abs=1e-6)


def test_compression_keeps_a_direction_that_cross_products_would_lose():
    block = RANDOM.normal(size=(20, 40_000))
    block[3] = block[0] + 1e-9 * block[3]
    block[7] = 0
    expected = np.linalg.svd(block, compute_uv=False)
    assert np.linalg.svd(compress(block), compute_uv=False)[:-1] == pytest.approx(
        expected[:-1], rel=1e-4
    )


@pytest.mark.parametrize("seed", range(12))
def test_compression_copes_with_copies_that_differ_only_in_their_gaps(seed):
    random = np.random.default_rng(seed)
    block = (random.random((280, 400)) < 0.05) * 1.0
    block[:140] = np.where(block[140:], 0.2, random.normal(size=400) > 0.8)
    block -= block.mean(axis=1, keepdims=True)
    factor = compress(block)
    assert np.abs(factor @ factor.T - block @ block.T).max() < 1e-9


def test_moments_pass_over_gaps_and_pool():
    values = RANDOM.normal(size=(2, 50)) + 1e8
    values[0, :20] = np.nan
    pooled = pool([measure(part) for part in np.split(values, [0, 10, 30], axis=1)])
    assert pooled.mean == pytest.approx(np.nanmean(values, axis=1), rel=1e-14)
    assert pooled.deviation == pytest.approx(np.nanstd(values, axis=1), rel=1e-6)


def test_weighted_quantiles_are_those_of_repeated_values():
    values, weights, levels = (
        RANDOM.normal(size=30),
        RANDOM.integers(1, 5, 30),
        np.linspace(0, 1, 21),
    )
    expected = np.quantile(np.repeat(values, weights), levels)
    assert quantiles(values, weights.astype(float), levels) == pytest.approx(expected)


def test_copies_are_found_among_thousands():
    matrix = RANDOM.normal(size=(3000, 20))
    matrix[[900, 2500]], matrix[17], matrix[[5, 6]] = -matrix[40], matrix[2999], 0
    found = copies(matrix, 1e-3 * np.linalg.norm(matrix, axis=1))
    assert [later for _, later in found] in ([2999, 900, 2500], [2999, 2500, 900])


def test_cuts_keep_equal_keys_together_and_leave_no_part_empty():
    keys = ordered_keys(np.array([-2.5] * 90 + [-0.0, 0.0, 1, 2, 3, 3]))
    parts = part_of(keys, even_cut_points(keys, 5))
    assert parts.tolist() == [0] * 90 + [1, 1, 2, 3, 4, 4]
    assert len(cut_points(keys[:90], np.array([45]))) == 0
