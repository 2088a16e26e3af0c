"""A finding: something in the table or the model that the user should know."""

from ridgeway.runtime.records import record

# The kinds that speak against trusting the model, the gravest first.
BAD_NEWS = (
    "leak",
    "no_better_than_mean",
    "negative_test_r2",
    "test_worse_than_validation",
    "wild_predictions",
    "low_coverage",
)


@record
class Finding:
    """A `kind` for programs to test, and a `text` for people to read."""

    kind: str
    text: str

    @property
    def is_bad_news(self) -> bool:
        """Whether it speaks against trusting the model or its scores."""
        return self.kind in BAD_NEWS

    @property
    def rank(self) -> int:
        """Its place in a list that has the gravest first."""
        return BAD_NEWS.index(self.kind) if self.is_bad_news else len(BAD_NEWS)
