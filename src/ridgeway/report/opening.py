"""The report's first screen: how good the model is, and whether to trust it."""

from typing import NamedTuple

from ridgeway.numerics.arrays import Vector
from ridgeway.report.subject import Subject
from ridgeway.steps.helpers.metrics import paired

# For the gravest kind of bad news.
_HEADLINES = {
    "leak": "Check for a leak before you trust this model: a column may give the answer away",
    "no_better_than_mean": "Do not use this model: it is no better than a guess",
    "negative_test_r2": "Do not use this model: it failed its test",
    "test_worse_than_validation": "Take care: the model did much worse in its test",
    "wild_predictions": "Take care: some predictions are wild",
    "low_coverage": "Take care: the prediction intervals are too narrow",
}


class Rival(NamedTuple):
    """A simpler way to predict, with its mean miss on the test rows."""

    name: str
    error: float
    # The chosen model against it, by RMSE: 'better', 'worse' or 'cannot tell'.
    verdict: str
    # Whether the mean misses seem to say otherwise.
    contradicts: bool


def headline(subject: Subject) -> str | None:
    """Return the warning that must come before anything else, if there is one."""
    kinds = [finding.kind for finding in subject.findings if finding.is_bad_news]
    return _HEADLINES[kinds[0]] if kinds else None


def chief_columns(subject: Subject) -> list[str]:
    """Return up to three columns to name, leaving out those that the first one dwarfs."""
    ranked = subject.ranked[:3]
    return [own.column for own in ranked if own.importance >= ranked[0].importance / 20]


def rivals(subject: Subject) -> tuple[Rival, Rival]:
    """Return a straight line and the training mean, scored on the same test rows as the model."""
    test, straight = subject.tests[subject.family], subject.straight_test
    weight = float(test.errors.weights.sum())

    def rival(name: str, absolute_error: float, squared_errors: Vector) -> Rival:
        has_blocks = len(squared_errors) > 1
        verdict = paired(test.errors, squared_errors)["verdict"] if has_blocks else "cannot tell"
        gain = absolute_error - test.absolute_error
        seeming = "better" if gain > 0 else "worse"
        is_slight = verdict == "cannot tell" and abs(gain) <= 0.1 * absolute_error
        return Rival(name, absolute_error / weight, verdict, verdict != seeming and not is_slight)

    return (
        rival("A straight line", straight.absolute_error, straight.errors.squared_errors),
        rival("Always guessing the mean", test.absolute_error_of_mean, test.of_training_mean),
    )
