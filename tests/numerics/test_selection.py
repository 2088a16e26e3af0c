from itertools import permutations

import numpy as np
import pytest
from scipy import stats

from ridgeway.numerics.uncertainty.intervals import LEVELS, conformal_widths, margin, smearing_terms
from ridgeway.numerics.validation.selection import Score, finite_errors, pick_alpha, pick_simplest


def score(*fold_errors):
    return Score(np.array([fold_errors], dtype=float), np.ones((1, len(fold_errors))), 100.0)


@pytest.mark.parametrize("order", list(permutations(range(4)))[::5])
def test_one_se_picks_the_strongest_penalty_within_reach(order):
    alphas, errors = np.array([[0.1, 1, 10, 100], [1.05, 1.00, 1.08, 1.50]])[:, order]
    assert alphas[pick_alpha(alphas, errors, 0.1)] == 10
    assert alphas[pick_alpha(alphas, errors, 0)] == 1


def test_nan_never_wins():
    errors = finite_errors(np.array([np.nan, 2.0, np.inf]))
    assert pick_alpha(np.array([3.0, 2, 1]), errors, 0) == 1


def test_a_higher_degree_must_win_by_a_paired_standard_error():
    line, erratic, steady = score(10, 20, 30), score(4, 25, 29), score(9.5, 19.6, 29.5)
    assert erratic.mse < steady.mse < line.mse
    assert pick_simplest([line, erratic], [1, 2]) == 0
    assert pick_simplest([line, steady], [1, 2]) == 1
    assert pick_simplest([line, erratic], [1, 1]) == 1
    assert pick_simplest([line, line], [1, 1]) == 0


def test_the_standard_error_is_across_folds_then_averaged_over_seeds():
    errors = np.array([[1.0, 2, 6], [3, 3.5, 2.5]])
    found = Score(errors, np.ones((2, 3)), 1.0)
    assert found.se == pytest.approx(stats.sem(errors, axis=1).mean() / (2 * 3**0.5))


@pytest.mark.parametrize("blocks", [2, 3, 5, 6, 10, 128])
def test_margins_are_students(blocks):
    values = np.random.default_rng(0).normal(size=blocks)
    expected = stats.t.ppf(0.975, blocks - 1) * stats.sem(values)
    assert margin((values - values.mean()) / blocks) == pytest.approx(expected, rel=2e-3)


def test_conformal_widths_take_the_right_rank_and_stop_where_the_rows_do():
    widths = conformal_widths(-np.arange(1.0, 20)[None], np.ones(19))
    assert widths[np.flatnonzero(LEVELS == 0.9)[0]] == 18
    assert LEVELS[len(widths) - 1] == 0.95


def test_smearing_gives_the_mean_not_the_geometric_mean():
    logs = np.log([1.0, 100, 1, 100])
    assert 10 * smearing_terms(logs[None] - np.log(10), np.ones(4)).mean() == pytest.approx(50.5)
