"""What is written beside a column's numbers, and whether all its cells agree on it."""

import math
import re
import unicodedata
from typing import NamedTuple

from ridgeway.runtime.errors import UserError, quoted
from ridgeway.table.parsing.durations import SECONDS
from ridgeway.table.parsing.numbers import ABBREVIATION, MULTIPLIERS
from ridgeway.table.parsing.type_counts import Cell, TypeCounts
from ridgeway.table.schema import Column


class Units(NamedTuple):
    """A column's unit, and the cells that have another."""

    usual: str
    # Whether K, M and B multiply the numbers. They are then no part of the unit.
    is_abbreviated: bool = False
    odd_count: int = 0
    first_odd: Cell | None = None


def suffix_of(unit: str) -> str:
    """Return the 'k' of '$k', or '' if the unit is nothing that could multiply a number."""
    match = re.fullmatch(ABBREVIATION, unit)
    return match["suffix"] if match else ""


def units_of(found: TypeCounts, is_abbreviated: bool) -> Units:
    """Return the column's units. `is_abbreviated` says that it was so in the training table."""
    is_abbreviated = is_abbreviated or _is_abbreviated(found)
    spellings: dict[str, list[str]] = {}
    for unit in found.units:
        plain = unit.removesuffix(suffix_of(unit)) if is_abbreviated else unit
        spellings.setdefault(plain, []).append(unit)
    named = max(spellings, key=len, default="")
    is_bare_too = len(spellings) == 2 and "" in spellings
    if len(spellings) < 2 or (is_bare_too and _may_be_left_off(named, found)):
        return Units(named, is_abbreviated)
    usual = max(spellings, key=lambda plain: sum(found.units[own] for own in spellings[plain]))
    odd = [unit for unit in found.units if unit not in spellings[usual]]
    first = min(found.first_with_unit[unit] for unit in odd)
    return Units(usual, is_abbreviated, sum(found.units[unit] for unit in odd), first)


def check_unit(column: Column, size: float, learned: str, learned_size: float, label: str) -> None:
    """Stop if a new table's column is written on another scale than the model learned.

    `size` and `learned_size` are the greatest magnitudes, now and in training. Where only one side
    has a unit, they show whether the other merely left it off.
    """
    name, unit = f"{label}: {quoted(column.name)}", column.unit
    if (learned and unit and unit != learned) or (suffix_of(learned) and column.is_abbreviated):
        raise UserError(
            f"{name} is in {quoted(unit or 'K, M or B')}, but the model learned it in "
            f"{quoted(learned)}.\nConvert the column to that unit."
        )
    if learned and not unit:
        is_percent = size > min(10 * learned_size, max(1, 2 * learned_size))
        is_in_full = size > learned_size * MULTIPLIERS.get(suffix_of(learned), math.inf) ** 0.5
        if is_percent if learned == "%" else is_in_full:
            raise UserError(
                f"{name} holds the bare number {size:g}, but the model learned it in "
                f"{quoted(learned)}.\nWrite the numbers with that unit, as in the training table."
            )
    elif unit and not learned and _is_misread(unit, size, learned_size):
        raise UserError(
            f"{name} is in {quoted(unit)}, but the model learned bare numbers up to "
            f"{learned_size:g}.\nWrite the numbers as in the training table."
        )


def _is_misread(unit: str, size: float, bare_size: float) -> bool:
    """Tell whether the unit has put a number out of scale with bare ones up to `bare_size`."""
    if unit == "%":
        return bare_size > 1.5 and 100 * size <= 1.5 * bare_size
    if unit == SECONDS:
        return size > 10 * bare_size
    return size * MULTIPLIERS.get(suffix_of(unit), math.inf) <= 10 * bare_size


def _is_abbreviated(found: TypeCounts) -> bool:
    """Tell whether the suffixes multiply. Alone, 273K may be kelvin and 5m metres."""
    suffixes = {unit: suffix for unit in found.units if (suffix := suffix_of(unit))}
    if len(suffixes) != 1:
        return bool(suffixes)
    ((unit, suffix),) = suffixes.items()
    if unit != suffix:
        return True  # $5K
    # In 950, 1.2K, ... the least abbreviated number takes over from the bare ones.
    least, bare = found.sizes[unit][0], found.sizes.get("", (0, 0))[1]
    return bool(least * MULTIPLIERS[suffix] ** 0.5 < bare)


def _may_be_left_off(unit: str, found: TypeCounts) -> bool:
    """Tell whether a bare number means the same: 7 beside $5, or 0.07 beside 5%, but not 7."""
    if unit == "%" and {"", "%"} <= found.sizes.keys():
        return found.sizes[""][1] <= min(1, 1.5 * found.sizes["%"][1])
    return any(unicodedata.category(character) == "Sc" for character in unit)
