"""How one input's effect bends away from its straight term."""

from ridgeway.model.terms.interaction import Interaction
from ridgeway.runtime.records import record


@record
class Curve(Interaction):
    """The functions of a single numeric axis. It is flat past its first and last knots."""
