"""What the reader inferred, in words."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ridgeway.runtime.errors import counted, listed, quoted
from ridgeway.table.inference.scan import Scan
from ridgeway.table.schema import ColumnRoles
from ridgeway.table.sources.source import Source

_STYLES = {
    ".": "Numbers",
    ",": "Numbers with a decimal comma",
    "boolean": "Booleans",
    "text": "Levels",
    "dmy": "Dates",
    "mdy": "Dates, month first",
    "ymd": "Dates, year first",
}
_DATE_NAME = re.compile(r"(?i)date|datum|day|日付|年月日")
# A spreadsheet's day numbers for 1954 and 2064.
_FIRST_SERIAL, _LAST_SERIAL = 20_000, 60_000


def remarks_on(source: Source, scanned: Scan, roles: ColumnRoles) -> Iterator[str]:
    profile = scanned.profile
    yield f"{source.label}: {counted(profile.rows, 'row')}, {counted(len(source.names), 'column')}."
    yield from layout_remarks(source)
    by_style, notes = defaultdict(list), []
    is_in_range = (profile.low > _FIRST_SERIAL) & (profile.high < _LAST_SERIAL)
    for column, may_be_serial in zip(scanned.columns, is_in_range, strict=True):
        if column.name in roles.left_out:
            continue
        by_style["text" if column.name in roles.categorical else column.style].append(column.name)
        if column.remark:
            notes.append(f"{column.remark}.")
        if may_be_serial and column.kind == "number" and _DATE_NAME.search(column.name):
            notes.append(
                f"{quoted(column.name)} looks like a spreadsheet's serial dates. As a number it "
                "gives the same trend, but no weekday or month; format it as dates to get those."
            )
    yield from (f"{_STYLES[style]}: {listed(names)}." for style, names in by_style.items())
    yield from notes


def layout_remarks(source: Source) -> Iterator[str]:
    yield from source.remarks
    if source.skipped["empty"]:
        yield f"Skipped {counted(source.skipped['empty'], 'empty row')}."
