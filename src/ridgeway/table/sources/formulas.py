"""Formulas in an .xlsx file that no spreadsheet program has calculated."""

import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

_FORMULA = re.compile(
    rb"<(?:\w+:)?c (?P<about>[^>]*)><(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</(?:\w+:)?f>)"
    rb"(?:<(?:\w+:)?v>(?P<value>[^<]*))?"
)
_CELL = re.compile(rb'\br="([A-Z]+)(\d+)"')


def column_number(letters: bytes) -> int:
    """Return 1 for A and 27 for AA."""
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))


def uncalculated_cells(path: Path, sheet: str) -> list[tuple[int, int]]:
    """Return the row and column, from 1, of each formula that has no stored value."""
    if path.suffix.lower() not in (".xlsx", ".xlsm") or not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as archive:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        entry = next(own for own in book.iterfind(".//{*}sheet") if own.get("name") == sheet)
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        target = next(own.get("Target", "") for own in links if own.get("Id") == link)
        content = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    formulas = _FORMULA.findall(content) if b"<f" in content or b":f" in content else []
    # Some libraries store 0 for every formula, and ask the spreadsheet to calculate on opening.
    is_deferred = book.find("{*}calcPr[@fullCalcOnLoad]") is not None
    is_deferred &= all(value in (b"0", b"") for _, value in formulas)
    blank = (own for own, value in formulas if is_deferred or not (value or b't="str"' in own))
    return [(int(cell[2]), column_number(cell[1])) for cell in map(_CELL.search, blank) if cell]
