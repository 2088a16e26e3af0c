"""Choosing among the families by validation error, and findings about the models."""

from collections.abc import Iterator, Mapping, Sequence

from ridgeway.errors import listed, quoted
from ridgeway.model.fitted import Family
from ridgeway.numerics.selection import pick_simplest
from ridgeway.steps.results import Finding, TestErrors, Validation

_SIMPLEST_FIRST: tuple[Family, ...] = ("lasso", "elastic_net", "ridge", "linear")
_EDGES = {
    -1: ("smallest", "these rows need next to no penalty"),
    1: ("largest", "no term helps"),
}


def choose_model(
    target: str,
    validations: Mapping[Family, Validation],
    tests: Mapping[Family, TestErrors],
    earlier_findings: Sequence[Finding],
) -> tuple[Family, tuple[Finding, ...]]:
    """Return the best family and all the run's findings. `tests` play no part in the choice."""
    rivals = [validations[family] for family in _SIMPLEST_FIRST if family in validations]
    best = rivals[
        pick_simplest([own.score for own in rivals], [own.degree for own in rivals])
    ].family
    return best, (*earlier_findings, *_findings(target, validations, best, tests[best]))


def _findings(
    target: str, validations: Mapping[Family, Validation], best: Family, test: TestErrors
) -> Iterator[Finding]:
    chosen = validations[best]
    # The best of hundreds of candidates often wins by one standard error on luck alone.
    if not chosen.score.clearly_beats(chosen.score_of_mean, errors=2):
        yield Finding(
            "no_better_than_mean",
            f"The best model is no better than the mean of {quoted(target)}, within the noise: "
            f"its validation RMSE is {chosen.score.rmse:.4g}, and the mean's is "
            f"{chosen.score_of_mean.rmse:.4g}. These features say little about the target.",
        )
    for side, (end, meaning) in _EDGES.items():
        if families := [family for family, own in validations.items() if own.open_end == side]:
            keys = {
                "ridge.alphas" if family == "ridge" else "lasso.alphas": 0 for family in families
            }
            yield Finding(
                "alpha_at_edge",
                f"The best alpha for {listed(families).replace('_', ' ')} is at the edge of the "
                f"grid: the {end} tried. Extend {' and '.join(keys)}; with auto, which has "
                f"already widened, it means that {meaning}.",
            )
    if not test.of_own_mean.any():
        yield Finding(
            "constant_test_target",
            f"{quoted(target)} is the same in every test row, so the test scores have no R².",
        )
