from functools import partial

import numpy as np
import pytest
from scipy.optimize import nnls
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Lasso
from sklearn.preprocessing import PolynomialFeatures

from ridgeway.model.equation import unstandardised
from ridgeway.numerics.candidate import Candidate
from ridgeway.numerics.solvers.dispatch import degrees_of_freedom, exact_solution, sparse_solutions
from ridgeway.numerics.solvers.lasso import lasso_path, zeroing_alpha
from ridgeway.numerics.solvers.problem import Problem, fit_at, squared_errors
from ridgeway.numerics.solvers.ridge import ridge_path
from ridgeway.numerics.summaries.summary import Basis, summarise
from ridgeway.numerics.validation.polynomial_folds import PolynomialFolds
from ridgeway.numerics.validation.sweep import sweep
from tests.support import optimality_gap, reference_ridge, steered_gap

TOY = np.array([[-1.0], [-1], [1], [1]])


class WithSummary(Problem):
    def __init__(self, summary, degree):
        super().__init__(summary, degree)
        self.summary = summary


def problem_of(x, y, degree=1, **basis):
    return WithSummary(summarise(np.vstack([x.T, y]), Basis(x.shape[1], degree, **basis)), degree)


def solve(x, y, alpha, l1_ratio=0, degree=1, **basis):
    problem, alphas = problem_of(x, y, degree, **basis), np.array([alpha], dtype=float)
    path = (
        lasso_path(problem, alphas, l1_ratio, exact=True)
        if l1_ratio
        else ridge_path(problem, alphas)
    )
    return fit_at(path, 0, problem.summary, degree)


def equation(x, y, degree=1):
    fit = solve(x, y, 0, degree=degree)
    return unstandardised(np.append(fit.intercept, fit.coef), fit.mean, fit.scale, degree)


def standardised(x):
    return (x - x.mean(axis=0)) / x.std(axis=0)


def correlated(rows, columns, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns)) + 2 * random.normal(size=(rows, 1))
    return x, x[:, :3] @ [3, -2, 1] + random.normal(size=rows)


@pytest.mark.parametrize(("l1_ratio", "slope"), [(0, 2.4), (1, 2.0), (0.5, 5 / 3)])
def test_toy(l1_ratio, slope):
    assert solve(TOY, 3 * TOY[:, 0], 1, l1_ratio).coef == pytest.approx([slope])


@pytest.mark.parametrize(("rows", "columns", "degree"), [(80, 4, 3), (20, 50, 1), (9000, 8, 2)])
@pytest.mark.parametrize("alpha", [1e-3, 5.0])
def test_ridge_equals_scikit_learn(rows, columns, degree, alpha):
    x, y = correlated(rows, columns)
    fit, reference = solve(x, y, alpha, degree=degree), reference_ridge(degree, alpha).fit(x, y)[-1]
    assert fit.coef == pytest.approx(reference.coef_, rel=1e-8, abs=1e-9)
    assert fit.intercept == pytest.approx(reference.intercept_, rel=1e-8)


@pytest.mark.parametrize("convert", [lambda c: c, lambda c: 1.8 * c + 32])
def test_dependent_columns_share_their_effect(convert):
    celsius = np.arange(1.0, 5)
    fit = solve(np.column_stack([celsius, convert(celsius)]), 2 * celsius + 1, 0)
    assert fit.coef == pytest.approx([celsius.std()] * 2)


def test_dependent_columns_share_their_effect_on_many_rows():
    x, y = correlated(30_000, 15)
    x = np.column_stack([x, x[:, 0] + x[:, 1], 1.8 * x[:, 2] + 32])
    expected = np.linalg.pinv(standardised(x), rcond=1e-10) @ (y - y.mean())
    assert solve(x, y, 0).coef == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("alpha", [0, 1e-9])
def test_columns_equal_but_for_rounding_share_their_effect(alpha):
    random = np.random.default_rng(2)
    celsius = random.normal(15, 8, 500).round(1).astype(np.float32)
    x = np.column_stack([celsius, celsius * 1.8 + 32]).astype(float)
    coef = solve(x, 2 * celsius + random.normal(size=500), alpha).coef
    assert coef[0] == pytest.approx(coef[1], rel=1e-5)


def test_ridge_reaches_its_optimum_when_terms_differ_hugely_in_size():
    random = np.random.default_rng(0)
    x, y = random.lognormal(0, 2, (100, 3)), random.normal(size=100)
    terms = PolynomialFeatures(10, include_bias=False).fit_transform(standardised(x))

    def objective(coef, intercept):
        return np.sum((y - intercept - terms @ coef) ** 2) + coef @ coef

    fit, reference = solve(x, y, 1, degree=10), reference_ridge(10, 1).fit(x, y)[-1]
    expected = objective(reference.coef_, reference.intercept_)
    assert objective(fit.coef, fit.intercept) == pytest.approx(expected, rel=1e-6)


def test_a_constant_gets_zero_and_tiny_variation_survives():
    steps = np.arange(7.0)
    coef = equation(np.column_stack([np.full(7, 0.1), 1e-12 * steps]), 3 * steps)
    assert coef[1] == 0
    assert coef[2] == pytest.approx(3e12)


def test_columns_far_from_zero_keep_their_slopes():
    steps = np.arange(10.0)
    assert equation((1.7e9 + steps)[:, None], 2 * steps + 1)[1] == pytest.approx(2, rel=1e-12)
    unit = np.sin(steps)
    both = equation(np.column_stack([1.7e9 + 86400 * steps, unit]), 2 * steps + 3 * unit)
    assert both[1:] == pytest.approx([2 / 86400, 3], rel=1e-10)


@pytest.mark.parametrize("alpha", [0, 1e-12])
def test_wide_data_gives_the_minimum_norm_fit(alpha):
    x, y = correlated(10, 30)
    expected = np.linalg.pinv(standardised(x), rcond=1e-10) @ (y - y.mean())
    assert solve(x, y, alpha).coef == pytest.approx(expected, abs=1e-9)


def test_original_units_recover_a_square():
    x = np.array([[1.0], [2], [3]])
    assert equation(x, x[:, 0] ** 2, degree=2) == pytest.approx([0, 0, 1], abs=1e-12)


def test_original_units_keep_seven_digits_of_a_quintic():
    x = np.arange(21.0)
    y = sum(x**power for power in range(6))
    assert equation(x[:, None], y, degree=5) == pytest.approx(np.ones(6), rel=1e-7)


def test_the_error_of_an_exact_fit_is_tiny_and_not_negative():
    x, _ = correlated(50_000, 12)
    problem = problem_of(x, 1e3 * x.sum(axis=1))
    path = ridge_path(problem, np.zeros(1))
    error = squared_errors(path, problem.summary.factor, problem.summary.basis.model_terms(1))[0]
    assert 0 <= error < 1e-24 * (problem.y @ problem.y)


@pytest.mark.filterwarnings("ignore:Objective did not converge")
def test_lasso_is_optimal_where_coordinate_descent_stalls():
    base = np.random.default_rng(0).uniform(10, 20, 200)
    x = standardised(np.column_stack([base, base**2, base**3]))
    y = (base - 15) ** 3 + base
    stalled = Lasso(0.001).fit(x, y)
    assert optimality_gap(x, y, stalled.coef_, stalled.intercept_, 0.001, 1) > 1
    fit = solve(x, y, 0.001, 1)
    assert optimality_gap(x, y, fit.coef, fit.intercept, 0.001, 1) < 1e-8


@pytest.mark.parametrize(("rows", "columns", "degree"), [(100, 6, 3), (40, 400, 1), (2000, 18, 2)])
@pytest.mark.parametrize("l1_ratio", [1, 0.3])
def test_whole_paths_are_optimal(rows, columns, degree, l1_ratio):
    x, y = correlated(rows, columns)
    x[:, 4] = x[:, 0]
    x[:, 5] = x[:, 1] + x[:, 2]
    problem = problem_of(x, y, degree)
    alphas = zeroing_alpha(problem, l1_ratio) * np.geomspace(1.001, 1e-3, 30)
    terms = PolynomialFeatures(degree, include_bias=False).fit_transform(standardised(x))
    for exact, limit in ((True, 1e-8), (False, 4e-3)):
        path = lasso_path(problem, alphas, l1_ratio, exact=exact)
        assert not path.coef[0].any() and path.coef[1].any()
        for index, alpha in enumerate(alphas):
            fit = fit_at(path, index, problem.summary, degree)
            assert optimality_gap(terms, y, fit.coef, fit.intercept, alpha, l1_ratio) < limit


def test_the_lasso_gives_a_copy_exactly_zero():
    x, y = correlated(100, 4)
    coef = solve(np.column_stack([x, -3 * x[:, 0]]), y, 0.01, 1).coef
    assert coef[0] != 0 and coef[-1] == 0


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_an_unpenalised_term_is_not_shrunk(l1_ratio):
    x, y = correlated(60, 4)
    fit = solve(x, y, 1e12, l1_ratio, factors=(1, 0, 1, 1))
    slope = np.polyfit(standardised(x)[:, 1], y, 1)[0]
    assert fit.coef == pytest.approx([0, slope, 0, 0], abs=1e-8)


def waves():
    steps = np.arange(1.0, 61)
    x = np.column_stack(
        [np.sin(steps * j * 0.7 + j) + 0.6 * np.cos(steps * 0.31) for j in range(1, 6)]
    )
    return x, standardised(x[:, :3] @ [3, -2, 0.5] + np.sin(steps**2))


# From glmnet 4.1.6 on `waves`, standardised. It rescales penalty factors to mean 1, as these are.
@pytest.mark.parametrize(
    ("alpha", "l1_ratio", "expected"),
    [
        (0.1, 1, [0.8081088, -0.3052357, 0.1233222, 0, 0]),
        (0.1, 0.5, [0.8272972, -0.3711942, 0.1373553, -0.0161112, 0]),
        (0.1 * 60, 0, [0.8478309, -0.4218935, 0.1532512, -0.0737273, 0.0185756]),
    ],
)
def test_penalty_factors_equal_glmnet(alpha, l1_ratio, expected):
    fit = solve(*waves(), alpha, l1_ratio, factors=(0.5, 2, 0, 1, 1.5))
    assert fit.coef == pytest.approx(expected, abs=1e-7)


def test_sign_limits_equal_glmnet():
    fit = solve(*waves(), 0.02, 0.5, signs=(0, 1, 0, -1, 0))
    assert fit.coef == pytest.approx([0.8227041, 0, 0.0724279, -0.1333325, 0], abs=1e-7)


def test_the_relaxed_lasso_equals_glmnet():
    problem = problem_of(*waves())
    fit = fit_at(exact_solution(problem, 0.15, 1, blend=0.25), 0, problem.summary, 1)
    assert fit.coef == pytest.approx([0.8808847, -0.4555431, 0, 0, 0], abs=1e-7)


@pytest.mark.parametrize(("rows", "columns"), [(100, 8), (300, 150), (40, 200)])
@pytest.mark.parametrize("l1_ratio", [0, 0.4, 1])
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_steered_paths_are_optimal(rows, columns, l1_ratio, unit):
    x, y = correlated(rows, columns)
    x[:, 7], y = x[:, 0], unit * y
    random = np.random.default_rng(1)
    factors = np.append([5, 0, 0, 0, 1e3, 1, 1, 0.1], random.uniform(0.2, 3, columns - 8))
    signs = np.append([1, 1, 1, 0, 0, -1, 1, 0], random.integers(-1, 2, columns - 8))
    problem = problem_of(x, y, factors=tuple(factors), signs=tuple(signs))
    alphas = np.geomspace(3, 0.01, 9) * (unit if l1_ratio else 1)
    if l1_ratio:
        path = lasso_path(problem, alphas, l1_ratio, exact=True)
    else:
        path = ridge_path(problem, alphas * rows)
    at_limit = 0
    for index, alpha in enumerate(alphas):
        fit = fit_at(path, index, problem.summary, 1)
        errors = y - fit.intercept - standardised(x) @ fit.coef
        l1, l2 = alpha * l1_ratio * factors, alpha * (1 - l1_ratio) * factors
        assert steered_gap(standardised(x), errors, fit.coef, l1, l2, signs) < 1e-8 * unit
        at_limit += (np.abs(standardised(x).T @ errors / rows) > l1 + 1e-6 * unit) @ (fit.coef == 0)
    assert at_limit


def test_least_squares_with_sign_limits_equals_scipy():
    x, y = correlated(80, 10)
    expected = nnls(standardised(x), y - y.mean())[0]
    assert 0 < np.count_nonzero(expected) < 10
    assert solve(x, y, 0, signs=(1,) * 10).coef == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("alpha", "l1_ratio", "blend"),
    [(0, 0, None), (40, 0, None), (0.2, 1, None), (0.2, 0.5, None), (0.2, 0.5, 0.25)],
)
def test_degrees_of_freedom_are_how_far_the_fit_follows_the_target(alpha, l1_ratio, blend):
    x, y = correlated(30, 8)
    x[:, 7], factors = x[:, 3] + x[:, 4], (1, 2, 1, 1, 1, 0, 0.5, 1)

    def fitted(target):
        problem = problem_of(x, target, factors=factors)
        fit = fit_at(exact_solution(problem, alpha, l1_ratio, blend=blend), 0, problem.summary, 1)
        return fit.intercept + standardised(x) @ fit.coef

    followed = sum((fitted(y + 1e-4 * row) - fitted(y)) @ row / 1e-4 for row in np.eye(30))
    freedom = degrees_of_freedom(problem_of(x, y, factors=factors), alpha, l1_ratio, blend)
    assert freedom == pytest.approx(followed - 1, abs=1e-3)


def swept_lasso(x, y, *, may_stop):
    variables, basis = np.vstack([x.T, y]), Basis(x.shape[1], 1)
    folds = PolynomialFolds([[summarise(variables[:, k::5], basis) for k in range(5)]], "rotating")
    top = zeroing_alpha(folds.training.problem(Candidate(1)), 1)
    alphas = top * np.geomspace(1, 1e-3 if len(x) > x.shape[1] else 1e-2, 100)
    solve = partial(sparse_solutions, 1.0)
    return sweep(folds, Candidate(1), 1.0, alphas, solve, widen=False, may_stop=may_stop)[0]


@pytest.mark.parametrize(("rows", "columns"), [(600, 130), (80, 300)])
def test_a_path_stops_early_at_the_same_alpha(rows, columns):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, columns))
    y = x[:, :3].sum(axis=1) + 1.5 * random.normal(size=rows)
    short, whole = (swept_lasso(x, y, may_stop=own) for own in (True, False))
    assert len(short.alphas) < 80 and len(whole.alphas) == 100 and not short.open_end
    assert short.alphas[short.pick("best")] == whole.alphas[whole.pick("best")]


def test_a_path_goes_on_to_a_second_dip():
    random = np.random.default_rng(0)
    x, hidden = random.normal(size=(600, 130)), random.normal(size=600)
    # Only the small difference between two columns holds the hidden part, so they enter late.
    x[:, 1] = x[:, 0] + hidden / 100
    y = 2 * x[:, 2] + 2 * hidden + random.normal(size=600) / 2
    swept = swept_lasso(x, y, may_stop=True)
    errors = [swept.score(index).rmse for index in range(len(swept.alphas))][::-1]
    assert np.argmin(errors[:56]) < 40 and errors[55] > 1.02 * min(errors[:56])
    assert min(errors) < 0.6 * min(errors[:56])


def test_diabetes_terms_enter_in_the_published_order():
    """Efron, Hastie, Johnstone and Tibshirani (2004), whose data scikit-learn ships."""
    data = load_diabetes(scaled=False)
    problem = problem_of(data.data, data.target)
    alphas = zeroing_alpha(problem, 1) * np.geomspace(1, 1e-4, 800)
    kept = lasso_path(problem, alphas, 1, exact=True).dense(10) != 0
    order = [data.feature_names[term] for term in np.argsort(kept.argmax(axis=0))]
    assert order == ["bmi", "s5", "bp", "s3", "sex", "s6", "s1", "s4", "s2", "age"]
    assert np.count_nonzero(np.diff(kept[:, data.feature_names.index("s3")])) == 3


def test_a_sweep_does_not_spread_an_effect_over_columns_that_are_alike():
    random = np.random.default_rng(0)
    x = random.normal(size=(100, 400)) * 0.03 + random.normal(size=(100, 1))
    problem = problem_of(x, x[:, 0] + x[:, 1] + random.normal(size=100) / 10)
    alphas = zeroing_alpha(problem, 1) * np.geomspace(1, 1e-2, 100)
    close, exact = (lasso_path(problem, alphas, 1, exact=own).coef for own in (False, True))
    assert np.count_nonzero(close, axis=1).max() <= 2 * np.count_nonzero(exact, axis=1).max()
