"""Reading the user's table into typed columns, and settling what each column is for."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import pyarrow as pa

from ridgeway.runtime.errors import UserError, quoted
from ridgeway.settings.sections import Settings
from ridgeway.steps.helpers.columns.size import check_size
from ridgeway.steps.helpers.rows.split_choice import followed_ids
from ridgeway.table.inference.column_roles import assign_roles, needs_of, wanted_names
from ridgeway.table.inference.remarks import remarks_on
from ridgeway.table.inference.scan import Sink, raise_faults, scan
from ridgeway.table.names import find
from ridgeway.table.partitions import InMemory, Table, folder_table
from ridgeway.table.schema import Column, Schema
from ridgeway.table.sources.formats import TableLike, open_source


def ingest(
    given: TableLike, settings: Settings, sink: Sink | None, drop: Sequence[str] = ()
) -> tuple[Schema, list[str]]:
    """Return the schema, and what was inferred in words. A folder's rows stay where they are.

    Only `settings.data` shapes the result. The rest lets a hopeless job be refused at once.
    """
    data = settings.data
    source = open_source(given, data, wanted_names(data))
    needs = needs_of(data, source)
    dropped = [find(name, source.names, source.label, "Correct --drop.") for name in drop]
    listed_features = () if data.features == "auto" else data.features

    def refuse_if_too_large(columns: Sequence[Column]) -> None:
        numeric = {column.name for column in columns if column.kind != "text"} - set(needs)
        if listed_features and settings.transform.degrees != "auto":
            inputs = numeric.intersection(listed_features) - {settings.split.column}
            check_size(len(inputs), max(settings.transform.degrees))

    scanned = scan(
        source,
        needs,
        data,
        None if source.is_folder else sink,
        required={*needs, *listed_features},
        on_first_guess=refuse_if_too_large,
    )
    roles, guesses = assign_roles(data, scanned, source, dropped)
    used = [column for column in scanned.columns if column.name not in roles.left_out]
    raise_faults(used, source)
    if not scanned.profile.present[source.names.index(data.target)]:
        raise UserError(
            f"{source.label}: {quoted(data.target)} has no values.\nSet data.target to a column "
            "that has. If it holds formulas, save the workbook again from a spreadsheet program."
        )
    folder = source.label if source.is_folder else None
    skipped = dict(sorted(source.skipped.items()))
    spellings = {
        name: spelling
        for name, spelling in zip(source.names, source.header, strict=True)
        if spelling != name and spelling.strip() and name not in roles.left_out
    }
    features = set(roles.features)
    order = tuple(name for name in source.names if name in features)
    habits = replace(scanned.habits, spellings=spellings, order=order)
    profile = scanned.profile
    pairs = zip(scanned.columns, profile.low.tolist(), profile.high.tolist(), strict=True)
    ends = {
        column.name: (low, high)
        for column, low, high in pairs
        if column.kind == "number" and column.name not in roles.left_out and low <= high
    }
    schema = Schema(profile.rows, scanned.columns, roles, skipped, habits, folder, guesses, ends)
    return schema, list(remarks_on(source, schema))


def with_followed_ids(
    read: Callable[[Settings], tuple[Table, list[str]]], settings: Settings
) -> tuple[Table, list[str]]:
    """Read the table, and again if it follows IDs through time, to have those as levels.

    A forecast for known stores needs each one's own level, and only the typed rows can show that.
    """
    table, remarks = read(settings)
    data = settings.data
    if data.features != "auto" or not (names := followed_ids(table)):
        return table, remarks
    data = replace(data, categorical=(*data.categorical, *names))
    table, remarks = read(replace(settings, data=data))
    return table, remarks + [
        f"The same {quoted(name)} values recur throughout the period, so they are read as levels. "
        "To leave the column out, list data.features without it."
        for name in names
    ]


class _Kept:
    def restart(self) -> None:
        self.partitions: list[InMemory] = []

    def write(self, raw: pa.RecordBatch, typed: pa.RecordBatch) -> None:
        self.partitions.append(InMemory(typed))


def ingest_into_memory(given: TableLike, settings: Settings) -> tuple[Table, list[str]]:
    """Return the typed table, and what was inferred in words."""
    return with_followed_ids(partial(_read_into_memory, given), settings)


def _read_into_memory(given: TableLike, settings: Settings) -> tuple[Table, list[str]]:
    kept = _Kept()
    schema, remarks = ingest(given, settings, kept)
    return folder_table(schema) if schema.folder else Table(schema, kept.partitions), remarks
