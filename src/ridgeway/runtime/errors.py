"""The one error that users see, and phrases that messages share."""

from collections.abc import Iterable, Sequence


class UserError(ValueError):
    """A fault in the user's input. The message gives the place, the value and the remedy."""


def quoted(text: object, limit: int = 60) -> str:
    """Return the user's text in quotes, shortened to fit a message."""
    shown = str(text)
    return f"'{shown if len(shown) <= limit else shown[: limit - 1] + '…'}'"


def listed(items: Sequence[object], limit: int = 8) -> str:
    """Return the first few items, and how many more there are."""
    shown = ", ".join(str(item) for item in items[:limit])
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"


def quoted_list(items: Iterable[object], limit: int = 8) -> str:
    """Return the first few items in quotes, and how many more there are."""
    return listed([quoted(item) for item in items], limit)


def in_words(key: str) -> str:
    """Return a key such as `elastic_net` as it reads in a sentence."""
    return key.replace("_", " ")


def counted(count: int, noun: str) -> str:
    """Return a count with its noun: 1 row, 1,200 rows."""
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def number(value: float, digits: int = 4) -> str:
    """Return a number for reading, with this many significant digits: 24,310, not 2.431e+04."""
    return f"{float(f'{value:.{digits}g}') + 0.0:,.12g}"


def nearest(name: str, choices: Iterable[str]) -> str:
    """Return a sentence that names the closest choice, or all of them when none is close."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(name.casefold(), by_folded, n=1)
    if close:
        return f"The nearest is {quoted(by_folded[close[0]])}."
    return f"There are: {quoted_list(by_folded.values(), 12)}."
