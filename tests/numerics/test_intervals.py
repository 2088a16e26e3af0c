import numpy as np
import pytest
from scipy import stats

from ridgeway.numerics.uncertainty.intervals import (
    conformal_sides,
    error_interval,
    place_of,
    student,
)
from ridgeway.numerics.uncertainty.spread import evened, fit_spread


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 5, 6, 15, 127])
def test_students_t_is_scipys(freedom):
    assert student(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-3)


@pytest.mark.parametrize(("freedom", "least"), [(3, 0.92), (5, 0.95), (1000, 0.95)])
def test_the_interval_for_rmse_holds_under_heavy_tails(freedom, least):
    squares = np.random.default_rng(0).standard_t(freedom, (1500, 75, 2)) ** 2
    low, high = np.transpose([error_interval(own.sum(axis=1), np.full(75, 2)) for own in squares])
    truth = freedom / (freedom - 2)
    assert least < np.mean((low < truth) & (truth < high)) < 0.99


def test_each_side_takes_half_the_misses():
    residuals = np.random.default_rng(0).exponential(size=20_000) - 1
    below, above = conformal_sides(residuals, np.ones(20_000))
    assert -below[place_of(0.9)] == pytest.approx(stats.expon.ppf(0.05) - 1, abs=0.01)
    assert above[place_of(0.9)] == pytest.approx(stats.expon.ppf(0.95) - 1, abs=0.06)
    assert min(below.min(), above.min()) == 0


def test_the_spread_follows_the_noise_among_many_idle_variables():
    random = np.random.default_rng(0)
    numbers, groups = random.uniform(-1, 1, (30, 6000)), random.integers(0, 4, (12, 6000))
    truth = (1 + np.abs(numbers[17]) + (groups[9] == 2)) ** 2
    residuals = truth * random.normal(size=6000)
    spread, held_out = fit_spread(
        [*numbers], [*groups], residuals, np.ones(6000), np.arange(6000) % 2 == 1
    )
    for found in (spread.at([*numbers], [*groups]), held_out):
        assert np.log(found / truth).std() < np.log(truth).std() / 3
    never_seen = [spread.at([*numbers], [*np.full_like(groups, code)]) for code in (-1, 4, 99)]
    assert np.ptp(never_seen, axis=0).max() == 0


def test_the_factor_evens_out_tails_that_the_typical_error_hides():
    random = np.random.default_rng(0)
    predictions = random.uniform(size=20_000)
    is_heavy = predictions < 0.2
    ratios = np.where(is_heavy, random.standard_t(2, 20_000), random.normal(size=20_000))

    def coverage(sizes):
        return np.mean(sizes[is_heavy] <= np.quantile(sizes, 0.9))

    factor = evened(predictions, ratios, np.ones(20_000), 0.9).at([predictions])
    assert coverage(np.abs(ratios)) < 0.8
    assert coverage(np.abs(ratios) / factor) == pytest.approx(0.9, abs=0.02)
