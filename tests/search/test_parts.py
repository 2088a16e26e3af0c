"""Parts of the search whose faults would cost a whole fit only a little accuracy."""

import numpy as np
import pytest

from ridgeway.api import fit
from ridgeway.model.design import EffectTerms
from ridgeway.numerics.effects.screening import blocks_of, gains
from ridgeway.search import search
from ridgeway.search.carry import carried_deviations
from ridgeway.search.working_fit import WorkingFit
from ridgeway.steps.fit_scaler import fit_scaler
from tests.search.test_effects import RIDGE_ONLY, bent, table
from tests.support import run_to_split


def test_noise_that_grows_with_two_columns_does_not_pass_for_their_interaction():
    def gain(seed, strength):
        a, b, error = np.random.default_rng(seed).normal(size=(3, 2000))
        noise = (a * b) ** 2
        left, right = (blocks_of([column[None]], [np.ones(1)]) for column in (a, b))
        return gains(left, right, strength * a * b + noise**0.5 * error, noise).item()

    assert min(gain(seed, 0.5) for seed in range(20)) > 5
    assert max(gain(seed, 0.0) for seed in range(20)) < 3


def test_a_slopes_prior_is_carried_over_in_the_columns_own_units():
    frame = table(bent)
    runs = [run_to_split(own) for own in (frame, frame.assign(a=3 * frame.a))]
    for run in runs:
        fit_scaler(run)
    old, new = (run.preprocessor.design(EffectTerms()) for run in runs)
    carried = carried_deviations(np.ones(old.size), old, new, np.empty(0, dtype=bool))
    # The same slope moves the target three times as far over a column three times as wide.
    assert carried == pytest.approx([3 if name == "a" else 1 for name in new.names()])


def test_a_search_that_outgrows_its_room_finds_the_same(monkeypatch):
    frame = table(bent)
    expected = fit(frame, "y", **RIDGE_ONLY).models["best"]
    assert expected.shape == "interactions"
    monkeypatch.setattr(search, "WorkingFit", lambda *given: WorkingFit(*given[:-1], room=0))
    assert fit(frame, "y", **RIDGE_ONLY).models["best"].coef == pytest.approx(expected.coef)
