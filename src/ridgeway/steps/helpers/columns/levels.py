"""Which levels of a category get an indicator."""

from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgeway.model.encoding import CALENDAR, MISSING_LEVEL, Category

# A calendar part is used once the training rows span this many days, so that it has recurred.
_LEAST_SPAN = {"hour": 2, "weekday": 28, "month": 540}
_ROWS_PER_CALENDAR_LEVEL = 5
# In codes this short, such as the genotypes AA, Aa and aa, letter case may be the meaning.
_SHORT_CODE = 2


def recurs(part: str, counts: Counter[str], span: float, rows: int) -> bool:
    """Tell whether a calendar part comes round often enough in `span` days to get levels."""
    levels = len(counts.keys() - {MISSING_LEVEL})
    return span >= _LEAST_SPAN[part] and 1 < levels <= rows / _ROWS_PER_CALENDAR_LEVEL


def category_of(
    name: str, part: str, counts: Counter[str], most: int, is_numeric: bool
) -> Category:
    """Return the category with the `most` commonest levels, given each level's weight."""
    merged = None if part or is_numeric else _without_case(counts)
    counts = merged or counts
    kept = sorted(_commonest_first(counts)[:most])
    if part:
        kept.sort(key=(MISSING_LEVEL, *CALENDAR[part]).index)
    elif is_numeric:
        kept.sort(key=lambda level: float(level or "-inf"))
    weights = [counts[level] for level in kept]
    if len(counts) > most:
        weights.append(sum(counts[level] for level in sorted(counts.keys() - kept)))
    shares = np.array(weights) / sum(weights)
    return Category(name, part, tuple(kept), shares, is_numeric, ignores_case=merged is not None)


def _commonest_first(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda level: (-counts[level], level))


def _without_case(counts: Counter[str]) -> Counter[str] | None:
    """Return the counts under each word's commonest spelling, or None if case may matter."""
    levels = _commonest_first(counts)
    spellings = defaultdict(list)
    for level, lower in zip(levels, pc.utf8_lower(pa.array(levels)).to_pylist(), strict=True):
        spellings[lower].append(level)
    if any(len(same) > 1 and len(lower) <= _SHORT_CODE for lower, same in spellings.items()):
        return None
    return Counter({same[0]: sum(counts[level] for level in same) for same in spellings.values()})
