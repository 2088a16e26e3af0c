"""What the reader inferred, in words."""

from collections import defaultdict
from collections.abc import Iterator

from ridgeway.runtime.errors import counted, listed
from ridgeway.table.schema import Schema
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


def remarks_on(source: Source, schema: Schema) -> Iterator[str]:
    """Yield the lines that tell the user how the table was read, guesses last."""
    yield f"{source.label}: {counted(schema.rows, 'row')}, {counted(len(source.names), 'column')}."
    yield from layout_remarks(source)
    by_style, categorical = defaultdict(list), set(schema.roles.categorical)
    for column in schema.columns:
        if column.name not in schema.roles.left_out:
            by_style["text" if column.name in categorical else column.style].append(column.name)
    yield from (f"{_STYLES[style]}: {listed(names)}." for style, names in by_style.items())
    yield from schema.guesses


def layout_remarks(source: Source) -> Iterator[str]:
    """Yield what was inferred about the file itself, and which of its lines were skipped."""
    yield from source.remarks
    if source.skipped["empty"]:
        yield f"Skipped {counted(source.skipped['empty'], 'empty row')}."
