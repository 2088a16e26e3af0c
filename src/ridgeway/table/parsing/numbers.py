"""Numbers as people write them: 1,234.5 and 1.234,5, $12, 12%, (12), 12 kg."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgeway.numerics.arrays import Vector
from ridgeway.table.arrow import to_mask, to_numpy

MARKS = (".", ",")
MULTIPLIERS = {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9, "t": 1e12, "万": 1e4, "億": 1e8}
# A unit that may multiply its number, as `parse_numbers` returns it: 'k', or '$m'.
ABBREVIATION = rf"(?:[a-z]{{0,2}}[$£€¥₹]|usd|eur|gbp)?(?P<suffix>{'|'.join(MULTIPLIERS)})"

_MINUS = "-−‐–▲△"
_CURRENCY_CODES = "usd|eur|gbp|jpy|chf|cad|aud|cny|inr"
# Shift-JIS keeps the yen sign where ASCII has the backslash.
_CURRENCY = rf"[a-z]{{0,2}}\p{{Sc}}|\\|{_CURRENCY_CODES}"
_PARTS = (
    rf"^(?P<open>\()?(?P<sign>[{_MINUS}+])? ?(?P<before>{_CURRENCY})? ?"
    rf"(?P<inner>[{_MINUS}(])?(?P<digits>\d(?:[\d.,'’ ]*[\d.])?|[.,]\d+)(?P<power>e[-+]?\d+)?"
    r" ?(?P<after>[\p{Sc}%°\pL][\p{Sc}%°\pL/. ]*[23]?)?(?P<minus>-)?(?P<close>\))?$"
)
# The class of all letters is what takes the time to compile.
_ASCII_PARTS = _PARTS.replace(r"\pL", "a-z")
_MAY_BE_NUMBER = rf"^[^a-z]*(\d|inf|[^ -~]|\$|[a-z]{{1,2}}[^ -#%-~]|{_CURRENCY_CODES})"
# Groups of two are India's; the last group always has three digits.
_GROUPED = r"[1-9]\d{{0,2}}(?:[{other} '’]\d{{2,3}})*[{other} '’]\d{{3}}"


def other_mark(mark: str) -> str:
    """Return the mark that groups thousands where `mark` is the decimal one."""
    return "," if mark == "." else "."


def grouped_pattern(mark: str) -> str:
    """Return the pattern of a whole number with thousands, where `mark` is the decimal mark."""
    return _GROUPED.format(other=other_mark(mark))


def parse_numbers(folded: pa.Array) -> tuple[dict[str, Vector], pa.Array]:
    """Return each cell's value under each decimal mark (NaN if it has none), and its unit.

    `folded` is trimmed, lower-case NFKC text.
    """
    # The full pattern is slow to compile, and most text plainly has no number.
    if not pc.any(pc.match_substring_regex(folded, _MAY_BE_NUMBER)).as_py():
        return {mark: np.full(len(folded), np.nan) for mark in MARKS}, folded
    # Accounting formats show zero as a dash beside the currency.
    folded = pc.replace_substring_regex(folded, r"^(\p{Sc}) *-$|^- *(\p{Sc})$", r"\1\2 0")
    is_ascii = pc.all(pc.string_is_ascii(folded)).as_py()
    matched = pc.extract_regex(folded, _ASCII_PARTS if is_ascii else _PARTS)
    part = {
        field.name: column.fill_null("")
        for field, column in zip(matched.type, matched.flatten(), strict=True)
    }

    def is_one_of(name: str, texts: str) -> np.ndarray:
        return to_mask(pc.is_in(part[name], pa.array(list(texts))))

    opened = is_one_of("open", "(") | is_one_of("inner", "(")
    minuses = sum(is_one_of(name, _MINUS).astype(int) for name in ("sign", "inner", "minus"))
    well_formed = (opened == is_one_of("close", ")")) & (minuses + opened <= 1)
    sign = np.where(opened | (minuses > 0), -1.0, 1.0)
    divisor = np.where(is_one_of("after", "%"), 100.0, 1.0)
    values = {}
    for mark in MARKS:
        pattern = rf"^(?:(?:\d+|{grouped_pattern(mark)})(?:[{mark}]\d*)?|[{mark}]\d+)$"
        is_valid = to_mask(pc.match_substring_regex(part["digits"], pattern)) & well_formed
        digits = pc.replace_substring_regex(part["digits"], rf"[^\d{mark}]", "")
        text = pc.binary_join_element_wise(
            pc.replace_substring(digits, ",", "."), part["power"], ""
        )
        values[mark] = (
            sign * to_numpy(pc.if_else(is_valid, text, None).cast(pa.float64())) / divisor
        )
    endless = to_mask(pc.match_substring_regex(folded, r"^[-+]?(inf|infinity|∞)$"))
    for value in values.values():
        value[endless] = np.inf
    return values, pc.binary_join_element_wise(part["before"], part["after"], "")
