"""With more columns than rows, training sets read the folds in place. Real refits must agree."""

import numpy as np
import pytest
from sklearn.linear_model import ElasticNet, Ridge

from ridgeway.numerics.candidate import Candidate
from ridgeway.numerics.solvers.dispatch import exact_solution, sparse_solutions
from ridgeway.numerics.solvers.lasso import zeroing_alpha
from ridgeway.numerics.solvers.wide_problem import WideProblem
from ridgeway.numerics.summaries.summary import Basis, summarise
from ridgeway.numerics.validation.polynomial_folds import PolynomialFolds
from tests.support import optimality_gap

STRAIGHT, ROWS, INPUTS, LEVELS = Candidate(1), 60, 400, 3
FOLD = np.arange(ROWS) % 4


def table(seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(ROWS, INPUTS)) + random.normal(size=(ROWS, 1))
    y = x[:, :3] @ [3, -2, 1] + random.normal(size=ROWS)
    x[:, 5], x[:, 6] = 7.0, FOLD == 0
    x = x * random.uniform(0.01, 100, INPUTS) + 1e3
    return np.column_stack([x, np.eye(LEVELS)[random.integers(LEVELS, size=ROWS)]]), y


def first_split(x, y, weights):
    variables, basis = np.vstack([x.T, y]), Basis(INPUTS, 1, LEVELS)
    parts = [summarise(variables[:, k == FOLD], basis, weights[k == FOLD]) for k in range(4)]
    folds = PolynomialFolds([parts], "rotating")
    cv_split = folds.map(lambda _, own: own, "", folds.training)[1]
    assert isinstance(cv_split.problem(STRAIGHT), WideProblem)
    return cv_split


def standardised(x, weights):
    mean = np.average(x[FOLD > 0], axis=0, weights=weights[FOLD > 0])
    scale = np.average((x[FOLD > 0] - mean) ** 2, axis=0, weights=weights[FOLD > 0]) ** 0.5
    mean[INPUTS:], scale[INPUTS:] = 0, 1
    return (x - mean) / np.where(scale > 1e-9, scale, np.inf)


@pytest.mark.parametrize(("alpha", "l1_ratio"), [(30, 0), (1e-9, 0), (0.2, 1), (0.2, 0.5)])
def test_a_training_set_gives_the_fit_and_errors_of_a_weighted_refit(alpha, l1_ratio):
    (x, y), weights = table(), np.random.default_rng(1).uniform(0.5, 3, ROWS)
    cv_split, terms = first_split(x, y, weights), standardised(x, weights)
    path = exact_solution(cv_split.problem(STRAIGHT), alpha, l1_ratio)
    peer = ElasticNet(alpha, l1_ratio=l1_ratio, tol=1e-13, max_iter=10**5) if l1_ratio else None
    peer = (peer or Ridge(alpha)).fit(terms[FOLD > 0], y[FOLD > 0], weights[FOLD > 0])
    fit, squares = cv_split.fit_at(path, STRAIGHT), weights * (y - peer.predict(terms)) ** 2
    assert fit.coef == pytest.approx(peer.coef_, abs=1e-6)
    assert fit.intercept == pytest.approx(peer.intercept_, abs=1e-6)
    assert cv_split.held_errors(path, STRAIGHT)[0, 0] == pytest.approx(squares[FOLD == 0].sum())
    assert cv_split.training_errors(path, STRAIGHT)[0] == pytest.approx(
        squares[FOLD > 0].sum(), abs=1e-5
    )


def test_a_wild_cell_in_the_held_fold_costs_the_fit_no_digits():
    (x, y), weights = table(), np.ones(ROWS)
    wild = x.copy()
    wild[0, 0] = 1e15
    plain, other = (
        exact_solution(first_split(own, y, weights).problem(STRAIGHT), 0.2, 1) for own in (x, wild)
    )
    assert np.array_equal(plain.coef, other.coef)


def test_the_intercept_allows_for_means_that_were_rounded():
    (x, y), weights = table(), np.ones(ROWS)
    x[:, :INPUTS] = 1e9 + 1e-5 * standardised(x, weights)[:, :INPUTS]
    cv_split = first_split(x, y, weights)
    fit = cv_split.fit_at(exact_solution(cv_split.problem(STRAIGHT), 0.2, 1), STRAIGHT)
    terms = np.column_stack([(x[:, :INPUTS] - fit.mean) / fit.scale, x[:, INPUTS:]])
    errors = (y - fit.intercept - terms @ fit.coef)[FOLD > 0]
    assert abs(errors.mean()) < 1e-9 < abs((terms @ fit.coef)[FOLD > 0].mean())


def test_a_copy_gets_exactly_zero():
    x, y = table()
    x[:, 300] = 5 - 2 * x[:, 0]
    problem = first_split(x, y, np.ones(ROWS)).problem(STRAIGHT)
    coef = exact_solution(problem, 0.2, 1).dense(problem.terms)[0]
    assert coef[0] != 0 and coef[300] == 0


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("l1_ratio", [1, 0.5])
def test_a_sweep_is_close_to_optimal_between_its_checks(seed, l1_ratio):
    (x, y), weights = table(seed), np.ones(ROWS)
    cv_split, terms = first_split(x, y, weights), standardised(x, weights)[FOLD > 0]
    problem = cv_split.problem(STRAIGHT)
    alphas = zeroing_alpha(problem, l1_ratio) * np.geomspace(1, 1e-2, 100)
    path = sparse_solutions(l1_ratio, problem, alphas, None)
    for alpha, coef in zip(alphas, path.dense(problem.terms), strict=True):
        intercept = np.mean(y[FOLD > 0] - terms @ coef)
        assert optimality_gap(terms, y[FOLD > 0], coef, intercept, alpha, l1_ratio) < 4e-3


def test_rounding_does_not_move_a_sweep():
    x, y = table()
    paths = []
    for target in (y, y * (1 + 1e-15 * np.cos(np.arange(ROWS)))):
        problem = first_split(x, target, np.ones(ROWS)).problem(STRAIGHT)
        paths.append(sparse_solutions(0.5, problem, np.geomspace(5, 0.05, 100), None))
    assert paths[0].dense(problem.terms) == pytest.approx(paths[1].dense(problem.terms), abs=1e-9)
