"""What a search may add."""

from dataclasses import dataclass

from ridgeway.model.summariser import Summariser
from ridgeway.search.variables import Variables


@dataclass(frozen=True)
class Scope:
    """The terms to start from, and the limits. Variables are numbered as in `Variables`."""

    straight: Summariser
    variables: Variables
    # What the user listed, or None to find them.
    curves: tuple[int, ...] | None = None
    interactions: tuple[tuple[int, ...], ...] | None = None
    # The input that a time split is ordered by, and whether it may have a curve. Its
    # interactions are tried last, so that held-out rows can say whether to keep them.
    time: int | None = None
    time_bends: bool = True
    # Whether it has a straight term, which goes on past the last date.
    time_trends: bool = True
    # Whether all the straight terms have one variance, as in a plain ridge.
    shares_variance: bool = False
    # How many rows tell as much as one independent row does.
    redundancy: float = 1.0
