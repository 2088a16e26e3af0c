"""Column names: tidying a header, and finding a name however it was typed."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from ridgeway.runtime.errors import UserError, listed, nearest, quoted


def tidy(name: str) -> str:
    """Return a header cell without stray spaces."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def fold(name: str) -> str:
    """Return what two spellings of one name share: case, width and spacing do not count."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def column_names(header: Sequence[str], wanted: Iterable[str], label: str) -> tuple[str, ...]:
    """Return a distinct name for each column, spelled as in `wanted` where that names it."""
    names = [tidy(name) or f"column {place}" for place, name in enumerate(header, start=1)]
    counts = Counter(names)
    exact = set(wanted)
    loose = [name for name in sorted(exact) if counts[name] != 1]
    places: dict[str, list[int]] = {}
    for place, name in enumerate(names if loose else ()):
        if name not in exact or counts[name] > 1:
            places.setdefault(fold(name), []).append(place)
    for name in loose:
        found = places.pop(fold(name), [])
        if len(found) > 1:
            raise UserError(
                f"{label} has {len(found)} columns named {quoted(name)}: "
                f"columns {listed([place + 1 for place in found])}.\nRename all but one of them, "
                f"or say which, as in {quoted(_placed(names[found[0]], found[0]))}."
            )
        if found:
            names[found[0]] = name
    taken: set[str] = set()
    for place, name in enumerate(names):
        # No namesake keeps the bare name, so a list of these names finds the same columns again.
        while name in taken or counts[name] > 1:
            name = _placed(name, place)
        taken.add(name)
        names[place] = name
    return tuple(names)


def _placed(name: str, place: int) -> str:
    return f"{name} (column {place + 1})"


def find(name: str, names: Sequence[str], label: str, remedy: str, noun: str = "column") -> str:
    """Return the one of `names` that `name` means."""
    if name in names:
        return name
    matches = [candidate for candidate in names if fold(candidate) == fold(name)]
    if len(matches) != 1:
        raise UserError(f"{label} has no {noun} {quoted(name)}. {nearest(name, names)}\n{remedy}")
    return matches[0]
