"""Each way of holding cross-products, and the solvers on them, against plain dense algebra."""

import numpy as np
import pytest

from ridgeway.numerics.effects.evidence import Variances, learn_variances
from ridgeway.numerics.priors import Prior, Steering
from ridgeway.numerics.solvers.scaled_problem import ScaledProblem
from ridgeway.numerics.solvers.scaled_solvers import scaled_lasso_path, scaled_ridge_path
from ridgeway.numerics.summaries.cross_products import add, cross_products
from ridgeway.numerics.summaries.level_gram import sum_by_level
from tests.support import optimality_gap

# Rows, dense terms, and the sizes of the categories that are summed by level.
FORMS = {
    "square": (400, 150, ()),
    "rows": (40, 150, ()),
    "one": (400, 5, (90,)),
    "several": (400, 5, (40, 30, 9)),
}


@pytest.fixture(params=FORMS)
def case(request):
    """Return a summary merged from three parts, and the terms, target and weights behind it."""
    rows, dense, sizes = FORMS[request.param]
    random = np.random.default_rng(0)
    levels = np.array([random.integers(0, size, rows) for size in sizes])
    numbers = random.normal(size=(rows, dense)) + random.normal(size=(rows, 1)) + 1
    x = np.hstack([*(np.eye(size)[own] for size, own in zip(sizes, levels, strict=True)), numbers])
    y = 3 + x @ (random.normal(size=x.shape[1]) * 0.3) + random.normal(size=rows)
    weights, parts = random.integers(1, 4, rows).astype(float), []
    for own in np.array_split(np.arange(rows), 3):
        roots = weights[own] ** 0.5
        block = np.vstack([np.ones(len(own)), y[own], numbers[own].T]) * roots
        sums = sum_by_level(sizes, levels[:, own], block, roots) if sizes else None
        parts.append(cross_products(block, 1, sums))
    repeats = np.repeat(np.arange(rows), weights.astype(int))
    return add(parts), x[repeats], y[repeats]


def problem_of(summary, terms):
    deviations = np.random.default_rng(1).uniform(0.05, 0.6, terms)
    steering = Steering(np.ones(terms), np.zeros(terms))
    return ScaledProblem(summary, np.arange(terms), Prior(deviations, 1.5), steering, 0), deviations


def test_products_and_inverse_are_those_of_the_centred_rows(case):
    summary, x, _ = case
    kept = np.flatnonzero(np.arange(x.shape[1]) % 7 != 3)
    scale = np.linspace(0.5, 2, len(kept))
    centred = (x - x.mean(axis=0))[:, kept] * scale
    expected, gram = centred.T @ centred, summary.gram(kept, scale)
    assert gram.times(np.eye(len(kept))) == pytest.approx(expected, abs=1e-8)
    assert gram.diagonal() == pytest.approx(np.diag(expected), abs=1e-8)
    inverse, shifted = gram.inverse(scale), expected + np.diag(scale)
    if not inverse.is_exact:  # The categories after the first each stand alone.
        blocks = np.searchsorted(np.cumsum(summary.levels.sizes), kept, "right") % 3
        shifted *= blocks == blocks[:, None]
    assert inverse.times(shifted) == pytest.approx(np.eye(len(kept)), abs=1e-7)
    assert inverse.diagonal() == pytest.approx(np.diag(np.linalg.inv(shifted)))
    assert inverse.log_volume() == pytest.approx(np.linalg.slogdet(shifted)[1])


def test_errors_are_those_of_the_rows(case):
    summary, x, y = case
    coef = np.random.default_rng(2).normal(size=(2, x.shape[1]))
    expected = ((y - coef @ x.T - [[1], [-2]]) ** 2).sum(axis=1)
    assert summary.squared_errors(coef, np.array([1.0, -2]), 0) == pytest.approx(expected)


def test_ridge_solves_its_normal_equations_near_and_far_from_alpha_one(case):
    summary, x, y = case
    problem, deviations = problem_of(summary, x.shape[1])
    alphas = np.array([1e5, 20, 1, 0.05, 1e-3])
    path = scaled_ridge_path(problem, alphas, exact=True)
    for alpha, coef, level in zip(alphas, path.dense(x.shape[1]), path.level, strict=True):
        residuals = y - level - x @ coef
        assert residuals.sum() == pytest.approx(0, abs=1e-6)
        assert x.T @ residuals / 1.5**2 == pytest.approx(alpha * coef / deviations**2, abs=1e-5)


@pytest.mark.parametrize("l1_ratio", [1.0, 0.5])
def test_sparse_fits_are_optimal_and_a_sweep_predicts_as_they_do(case, l1_ratio):
    summary, x, y = case
    problem, deviations = problem_of(summary, x.shape[1])
    alphas = np.array([1e6, 30, 4, 1]) / len(y)
    path = scaled_lasso_path(problem, alphas, l1_ratio, exact=True)
    exact = path.dense(x.shape[1])
    assert not exact[0].any() and 0 < np.count_nonzero(exact[2]) < x.shape[1]
    for alpha, coef, level in zip(alphas, exact, path.level, strict=True):
        scaled = x * deviations / 1.5, y / 1.5, coef / deviations, level / 1.5
        assert optimality_gap(*scaled, alpha, l1_ratio) < 1e-7
    close = scaled_lasso_path(problem, alphas, l1_ratio).dense(x.shape[1])
    assert ((close - exact) @ x.T).std(axis=1).max() < 0.05 * y.std()


def test_the_evidence_finds_each_effects_variance_and_the_noise():
    random = np.random.default_rng(0)
    x, truth = random.normal(size=(240, 1500)), np.array([1.0, 0.01, 0.0])
    groups = np.repeat(np.arange(3), 80)
    y = (random.normal(size=240) * truth[groups] ** 0.5) @ x + 0.5 * random.normal(size=1500)
    summary = cross_products(np.vstack([np.ones(1500), y, x]), 1)
    start = Variances(
        np.tile(groups, (2, 1)), np.full((2, 240), 0.5), np.full(3, 0.1), np.arange(3), 9.0
    )
    first, last = (learn_variances(summary, start, steps) for steps in (1, 8))
    assert last.evidence > first.evidence + 50
    assert last.variances.sizes[:2] == pytest.approx(truth[:2], rel=0.3)
    assert last.variances.sizes[2] < 1e-4
    assert last.variances.noise == pytest.approx(0.25, rel=0.1)
