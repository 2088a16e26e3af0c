"""The files with an entry for each row: the typed table, the outliers and the split."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ridgeway.project import paths
from ridgeway.project.storage import store
from ridgeway.project.storage.parquet_io import describe, description, opened, writing
from ridgeway.steps.helpers.findings import Finding
from ridgeway.steps.helpers.row_records import OutlierRule, Outliers, RowCounts, Split
from ridgeway.steps.helpers.rows.placement import ROLE_NAMES
from ridgeway.table.arrow import TYPES, to_numpy
from ridgeway.table.partitions import Table, folder_table
from ridgeway.table.schema import Schema
from ridgeway.table.sources.parquet import row_groups

_ROWS_AT_ONCE = 2**20


class TableWriter(ExitStack):
    """Streams the typed rows to table.parquet."""

    def __init__(self, path: Path = paths.TABLE) -> None:
        super().__init__()
        self._path = path
        self._writer: pq.ParquetWriter | None = None

    def restart(self) -> None:
        """Forget the rows so far, since a column's type has changed."""
        self.close()
        self._writer = None

    def write(self, raw: pa.RecordBatch, typed: pa.RecordBatch) -> None:
        """Add a partition."""
        self._open(typed.schema).write_batch(typed)

    def finish(self, schema: Schema) -> None:
        """Store what is known about the table beside its rows."""
        # A folder's rows stay where they are, so the file has only the columns.
        columns = pa.schema([(name, TYPES[kind]) for name, kind in schema.kinds.items()])
        describe(self._open(columns), schema)

    def _open(self, columns: pa.Schema) -> pq.ParquetWriter:
        if self._writer is None:
            # Measured numbers hardly compress, and every later pass would pay to unpack them.
            text = [field.name for field in columns if field.type == pa.string()]
            opening = writing(self._path, columns, compression="none", use_dictionary=text)
            self._writer = self.enter_context(opening)
        return self._writer


def read_table(path: Path = paths.TABLE) -> Table:
    """Return the typed table, whose rows are read a partition at a time."""
    schema = description(path, Schema)
    if schema.folder:
        return folder_table(schema)
    names = {name: name for name in schema.stored_names}
    return Table(schema, list(row_groups(path, names, {})))


def write_outliers(outliers: Outliers) -> None:
    """Write a line for each outlier row, with the rule and the findings in the metadata."""
    columns = pa.array(outliers.rule.checked, pa.string()).take(outliers.columns)
    z = pa.array(outliers.z, mask=np.isnan(outliers.z))
    table = pa.table({"row": outliers.rows, "column": columns, "z": z, "value": outliers.values})
    with writing(paths.OUTLIERS, table.schema) as writer:
        writer.write_table(table)
        describe(writer, (outliers.rule, outliers.findings))


def read_outliers() -> Outliers:
    """Return what `write_outliers` wrote."""
    rule, findings = description(paths.OUTLIERS, tuple[OutlierRule, tuple[Finding, ...]])
    with opened(paths.OUTLIERS) as file:
        table = file.read()
    columns = pc.index_in(table["column"], pa.array(rule.checked, pa.string()))
    rows, values, z = (to_numpy(table[name]) for name in ("row", "value", "z"))
    return Outliers(rule, rows, to_numpy(columns), values, z, findings)


def write_split(split: Split) -> None:
    """Write a line for each row of the table, with its role, folds and block."""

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


def read_split(path: Path = paths.SPLIT, counts_path: Path = paths.ROW_COUNTS) -> Split:
    """Return what `write_split` wrote, read in batches so that it is never held twice."""
    row_counts = store.read(counts_path, RowCounts)
    names = [f"fold_{seed}" for seed in row_counts.fold_seeds]
    with opened(path, read_dictionary=["role"]) as file:
        rows, start = file.metadata.num_rows, 0
        roles, blocks = np.empty(rows, dtype=np.int8), np.empty(rows, dtype=np.int8)
        kind = file.schema_arrow.field(names[0]).type
        folds = np.empty((len(names), rows), dtype=f"int{kind.bit_width}")
        for batch in file.iter_batches(_ROWS_AT_ONCE, columns=["role", "block", *names]):
            own = slice(start, start := start + batch.num_rows)
            known = pc.index_in(batch["role"].dictionary, pa.array(ROLE_NAMES))
            roles[own] = to_numpy(known.take(batch["role"].indices))
            blocks[own] = to_numpy(batch["block"])
            folds[:, own] = [to_numpy(batch[name]) for name in names]
    return Split(roles, folds, blocks, row_counts)
