"""A typed table as partitions, and the one way to pass over its rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
import pyarrow as pa

from ridgeway.runtime.cluster import runner_for
from ridgeway.runtime.errors import UserError
from ridgeway.table.arrow import rows_per_partition
from ridgeway.table.schema import Column, Habits, Schema

R = TypeVar("R")


class Partition(Protocol):
    """Some consecutive rows of a table."""

    @property
    def rows(self) -> int:
        """How many rows it has."""

    def __call__(self, names: Sequence[str]) -> pa.RecordBatch:
        """Return these columns, typed."""


@dataclass(frozen=True)
class InMemory:
    """A partition that is typed already."""

    batch: pa.RecordBatch

    @property
    def rows(self) -> int:
        """How many rows it has."""
        return len(self.batch)

    def __call__(self, names: Sequence[str]) -> pa.RecordBatch:
        return self.batch.select(names)


@dataclass(frozen=True)
class _TypedOnReading:
    """Part of the user's own folder, which is not copied."""

    raw: Partition
    # By each of the stored names.
    columns: dict[str, Column]
    habits: Habits

    @property
    def rows(self) -> int:
        return self.raw.rows

    def __call__(self, names: Sequence[str]) -> pa.RecordBatch:
        from ridgeway.table.parsing.typed_rows import typed_batch

        columns = {self.columns[name].name: self.columns[name] for name in names}
        typed = typed_batch(self.raw(list(columns)), list(columns.values()), self.habits)
        return typed.select(names)


@dataclass(frozen=True)
class Table:
    """A table that has been read: its schema, and its rows in partitions."""

    schema: Schema
    partitions: Sequence[Partition]

    def map(
        self,
        work: Callable[..., R],
        names: Sequence[str],
        *per_row: np.ndarray | range,
        label: str,
        whole: bool = False,
    ) -> Iterator[R]:
        """Yield `work(batch, *per_row)` for each partition, in order.

        Unless `whole`, a long partition comes in several batches, to bound what `work` holds.
        The last axis of each `per_row` array is cut to the partition's rows, and a range
        becomes an array only then. `work` may run on another machine, so it should return
        something small.
        """
        names = list(dict.fromkeys(names))
        ends = np.cumsum([partition.rows for partition in self.partitions])
        tasks = [
            (partition, [_cut(values, slice(end - partition.rows, end)) for values in per_row])
            for partition, end in zip(self.partitions, ends, strict=True)
        ]
        run = runner_for(self.schema.folder is not None)
        step = max(ends, default=0) + 1 if whole else rows_per_partition(len(names))
        return chain.from_iterable(
            run(partial(_on_partition, work, names, int(step)), tasks, label)
        )


def _cut(values: np.ndarray | range, rows: slice) -> np.ndarray | range:
    return values[rows] if isinstance(values, range) else values[..., rows]


def _on_partition(
    work: Callable[..., R], names: Sequence[str], step: int, task: tuple[Partition, Any]
) -> list[R]:
    partition, arrays = task
    batch, results = partition(names), []
    for start in range(0, max(partition.rows, 1), step):
        cut = (_cut(values, slice(start, start + step)) for values in arrays)
        own = [np.arange(one.start, one.stop) if isinstance(one, range) else one for one in cut]
        results.append(work(batch.slice(start, step), *own))
    return results


def folder_table(schema: Schema) -> Table:
    """Return the table that stays in the user's folder of Parquet files."""
    from ridgeway.table.sources.folder import FolderSource

    assert schema.folder is not None
    columns = {name: own for own in schema.columns for name in (own.name, own.instant) if name}
    parts = FolderSource(Path(schema.folder), list(schema.kinds)).parts()
    if sum(part.rows for part in parts) != schema.rows:
        raise UserError(f"{schema.folder} changed after it was read.\nRun it again.")
    return Table(schema, [_TypedOnReading(part, columns, schema.habits) for part in parts])
