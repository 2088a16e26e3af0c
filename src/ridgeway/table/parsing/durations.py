"""Durations and times of day, as seconds: 3:09:00, 9:30 pm, 1 day, 2:00:00, 1h 30m, PT45M."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgeway.numerics.arrays import Vector
from ridgeway.table.arrow import to_mask, to_numpy

# The unit of a column that was written this way, or that its file types as a time.
SECONDS = "h:mm:ss"

_CLOCK = (
    r"^(?:(?P<days>-?\d+) days?,? \+?)?(?P<minus>-)?(?P<hours>\d+):(?P<minutes>0?[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap])?(?:\.?m\.?)?$"
)
# With a fraction, 1:02.5 is minutes and seconds.
_LAP_TIME = r"^(\d+:\d\d\.\d+)$"
_AMOUNT = r"\d+(?:\.\d+)?"
_IN_WORDS = (
    rf"^p?(?:(?P<days>{_AMOUNT}) ?d(?:ays?)?,? ?)?t?"
    rf"(?:(?P<hours>{_AMOUNT}) ?h(?:rs?|ours?)?,? ?)?"
    rf"(?:(?P<minutes>{_AMOUNT}) ?m(?:ins?|inutes?)?,? ?)?"
    rf"(?:(?P<seconds>{_AMOUNT}) ?s(?:ecs?|econds?)?)?$"
)
_SECONDS_IN = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}


def parse_durations(folded: pa.Array) -> Vector:
    """Return each cell in seconds, or NaN. `folded` is trimmed, lower-case NFKC text."""
    seconds = np.full(len(folded), np.nan)
    if not to_mask(pc.match_substring_regex(folded, r"^[-\dp].*[:dhms]")).any():
        return seconds
    folded = pc.replace_substring_regex(folded, _LAP_TIME, r"0:0\1")
    for pattern in (_IN_WORDS, _CLOCK):
        matched = pc.extract_regex(folded, pattern)
        part = dict(zip((field.name for field in matched.type), matched.flatten(), strict=True))
        amounts = np.array([_amount(part[name]) for name in _SECONDS_IN])
        is_read = ~np.isnan(amounts).all(axis=0)
        amounts = np.nan_to_num(amounts)
        if pattern == _CLOCK:
            has_half = to_mask(pc.not_equal(part["half"], ""))
            amounts[1, has_half] %= 12
            amounts[1] += 12 * to_mask(pc.equal(part["half"], "p"))
            amounts[:, to_mask(pc.equal(part["minus"], "-"))] *= -1
        seconds[is_read] = (list(_SECONDS_IN.values()) @ amounts)[is_read]
    return seconds


def _amount(text: pa.Array) -> Vector:
    return to_numpy(pc.if_else(pc.equal(text, ""), None, text).cast(pa.float64()))
