"""The files with an entry for each row: the typed table, the outliers and the split."""

from contextlib import ExitStack

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ridgeway.project import paths
from ridgeway.project.storage import store
from ridgeway.project.storage.parquet_io import describe, description, opened, writing
from ridgeway.steps.helpers.placement import ROLE_NAMES
from ridgeway.steps.helpers.row_records import OutlierRule, Outliers, RowCounts, Split
from ridgeway.table.arrow import TYPES, to_numpy
from ridgeway.table.partitions import Table, folder_table
from ridgeway.table.schema import Schema
from ridgeway.table.sources.parquet import row_groups

_ROWS_AT_ONCE = 2**20


class TableWriter(ExitStack):
    """Streams the typed rows to table.parquet."""

    _writer: pq.ParquetWriter | None = None

    def restart(self) -> None:
        self.close()
        self._writer = None

    def write(self, raw: pa.RecordBatch, typed: pa.RecordBatch) -> None:
        self._open(typed.schema).write_batch(typed)

    def finish(self, schema: Schema) -> None:
        # A folder's rows stay where they are, so the file has only the columns.
        columns = pa.schema([(name, TYPES[kind]) for name, kind in schema.kinds.items()])
        describe(self._open(columns), schema)

    def _open(self, columns: pa.Schema) -> pq.ParquetWriter:
        if self._writer is None:
            # Measured numbers hardly compress, and every later pass would pay to unpack them.
            text = [field.name for field in columns if field.type == pa.string()]
            opening = writing(paths.TABLE, columns, compression="none", use_dictionary=text)
            self._writer = self.enter_context(opening)
        return self._writer


def read_table() -> Table:
    schema = description(paths.TABLE, Schema)
    if schema.folder:
        return folder_table(schema)
    names = {name: name for name in schema.stored_names}
    return Table(schema, list(row_groups(paths.TABLE, names, {})))


def write_outliers(outliers: Outliers) -> None:
    columns = pa.array(outliers.rule.columns, pa.string()).take(outliers.columns)
    table = pa.table({"row": outliers.rows, "column": columns, "z": outliers.z})
    with writing(paths.OUTLIERS, table.schema) as writer:
        writer.write_table(table)
        describe(writer, outliers.rule)


def read_outliers() -> Outliers:
    rule = description(paths.OUTLIERS, OutlierRule)
    with opened(paths.OUTLIERS) as file:
        table = file.read()
    columns = pc.index_in(table["column"], pa.array(rule.columns, pa.string()))
    return Outliers(rule, to_numpy(table["row"]), to_numpy(columns), to_numpy(table["z"]))


def write_split(split: Split) -> None:
    def batch(rows: slice) -> pa.RecordBatch:
        roles = pa.DictionaryArray.from_arrays(split.roles[rows], ROLE_NAMES)
        folds = zip(split.row_counts.fold_seeds, split.folds[:, rows], strict=True)
        return pa.record_batch(
            {"row": np.arange(len(roles)) + rows.start, "role": roles}
            | {f"fold_{seed}": own for seed, own in folds}
            | {"block": split.blocks[rows]}
        )

    schema = batch(slice(0, 0)).schema
    # Without Arrow's schema, other readers see the roles as plain text.
    with writing(
        paths.SPLIT,
        schema,
        store_schema=False,
        use_dictionary=schema.names[1:],
        column_encoding={"row": "DELTA_BINARY_PACKED"},
    ) as writer:
        for start in range(0, len(split.roles), _ROWS_AT_ONCE):
            writer.write_batch(batch(slice(start, start + _ROWS_AT_ONCE)))


def read_split() -> Split:
    row_counts = store.read(paths.ROW_COUNTS, RowCounts)
    names = [f"fold_{seed}" for seed in row_counts.fold_seeds]
    with opened(paths.SPLIT, read_dictionary=["role"]) as file:
        table = file.read(["role", "block", *names])
    known = pa.array(ROLE_NAMES)
    roles = [
        to_numpy(pc.index_in(chunk.dictionary, known).cast(pa.int8()).take(chunk.indices))
        for chunk in table["role"].chunks
    ]
    folds = np.array([to_numpy(table[name]) for name in names])
    return Split(np.concatenate(roles), folds, to_numpy(table["block"]), row_counts)
