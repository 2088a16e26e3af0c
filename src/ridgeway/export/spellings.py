"""The cells that stand for a level or a gap. An export has no reader to tidy them first."""

import re
from collections import Counter

from ridgeway.model.encoding import MISSING_LEVEL, Category
from ridgeway.model.fitted import Model
from ridgeway.table.parsing.text_cells import SPREADSHEET_ERRORS, missing_numbers

_PLAIN_NUMBER = re.compile(r"-?\d{1,15}(\.\d+)?")


def gap_numbers(model: Model, column: str) -> list[float]:
    """Return the numbers that mean a gap in this column: the user's markers, and found codes."""
    listed = missing_numbers(model.reading.missing).tolist()
    codes = {*listed, *model.encoding.missing_codes.get(column, ())}
    return sorted(code for code in codes if abs(code) < float("inf"))


def level_spellings(model: Model, category: Category) -> dict[str, int]:
    """Return the code of each spelling of a text level, where -1 is no known level.

    If the category ignores case they are in lower case, as a trimmed cell must then be.
    """
    tidied = lower if category.ignores_case else str
    codes = {tidied(level): code for code, level in enumerate(category.levels)}
    values = {own: float(own) for own in codes if _PLAIN_NUMBER.fullmatch(own)}
    counts = Counter(values.values())
    # A database or a sheet may well hold the level 007 as the number 7.
    for level, value in values.items():
        if counts[value] == 1:
            codes.setdefault(repr(value), codes[level])
            codes.setdefault(repr(value).removesuffix(".0"), codes[level])
    blank = codes.get(MISSING_LEVEL, -1)
    for marker in (*model.reading.missing, *SPREADSHEET_ERRORS) if blank >= 0 else ():
        for spelling in (marker, marker.lower(), marker.upper(), marker.title()):
            if spelling == marker or marker not in SPREADSHEET_ERRORS:
                codes.setdefault(tidied(spelling.strip()), blank)
    return codes


def lower(text: str) -> str:
    """Return the text in lower case letter by letter, as the reader and databases make it."""
    return "".join(letter.lower()[0] for letter in text)
