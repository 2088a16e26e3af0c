"""Numbers and dates as the page writes them."""

import math

import numpy as np

from ridgeway.runtime.errors import number


class Amounts:
    """Writes amounts of the target to one precision: three digits of the typical error."""

    def __init__(self, typical_error: float, deviation: float) -> None:
        # An exact fit has no error to go by, and a wild one has too much.
        size = min(max(typical_error, 1e-3 * deviation), deviation) or 1.0
        self._decimals = 2 - math.floor(math.log10(size))
        # A change below this is lost in the error.
        self.slight = size / 20

    def __call__(self, value: float) -> str:
        if abs(value) > 1e15 or self._decimals > 9:
            return f"{value:.4g}"
        return f"{round(float(value), self._decimals) + 0.0:,.{max(0, self._decimals)}f}"


def value_text(value: float) -> str:
    """Return an input's value, to seven digits."""
    text = number(value, 7)
    # A year has no comma.
    return text.replace(",", "") if abs(value) < 10_000 else text


def date_text(days: float) -> str:
    """Return days since 1970 as a date, with the time of day unless that is midnight."""
    moment = str(np.datetime64(round(days * 1440), "m"))
    return moment.removesuffix("T00:00").replace("T", " ")


def percent(share: float) -> str:
    """Return a share as a whole percentage, which is 0% or 100% only if it is exactly so."""
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 - 1e-12 else f"{share:.0%}"
