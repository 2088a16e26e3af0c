"""Scoring two runs' models on the rows that neither trained on, once rows have been added."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgeway.model.encode import encode
from ridgeway.model.file import read_model
from ridgeway.model.fitted import Model
from ridgeway.numerics.arrays import Indices, Keys, Mask, Matrix
from ridgeway.numerics.keys import scramble
from ridgeway.numerics.uncertainty.intervals import block_sums
from ridgeway.project import paths
from ridgeway.project.commands.tools import dvc
from ridgeway.project.storage.parquet_io import opened
from ridgeway.project.storage.row_files import read_split, read_table
from ridgeway.steps.helpers.results import BlockErrors
from ridgeway.steps.helpers.row_records import RowRole
from ridgeway.steps.helpers.rows.groups import cell_keys
from ridgeway.steps.helpers.rows.placement import outcome_columns, target_and_weights
from ridgeway.table.arrow import to_mask
from ridgeway.table.partitions import Table
from ridgeway.table.schema import ColumnRoles

_NEEDED = paths.model("best"), paths.TABLE, paths.SPLIT, paths.ROW_COUNTS
# An edited row looks new, though the old model trained on nearly the same one.
_MOST_CHANGED = 0.01


class NoComparison(Exception):
    """Says why two runs have no rows on which to compare them, and what to do."""


class UnseenErrors(NamedTuple):
    """Both `best` models' errors on the same rows."""

    rows: int
    old: BlockErrors
    new: BlockErrors


def errors_on_unseen_rows(
    root: Path, old_outputs: Mapping[str, str], new_outputs: Mapping[str, str]
) -> UnseenErrors:
    """Score both runs on the new test rows that the old model did not train on.

    Each run is given as the hashes of its outputs. Rows are matched by their cells, so they may
    have been added anywhere. It holds about 40 bytes a row.
    """
    cache = root / os.fsdecode(dvc(root, "cache", "dir").strip())
    old, new = (_cached(cache, outputs) for outputs in (old_outputs, new_outputs))
    for files in (old, new):
        with opened(files[paths.TABLE]) as file:
            if not file.metadata.num_rows:
                raise NoComparison(
                    "A folder's rows are not kept with a run. Use `ridgeway score` on new files."
                )
    models = [read_model(files[paths.model("best")]) for files in (old, new)]
    table = read_table(new[paths.TABLE])
    split = read_split(new[paths.SPLIT], new[paths.ROW_COUNTS])
    with opened(old[paths.SPLIT], read_dictionary=["role"]) as file:
        fitted = pa.array(["train", "validation"])
        was_fitted = to_mask(pc.is_in(file.read(["role"])["role"], fitted))

    names = [*models[0].encoding.columns, models[0].target]
    if models[0].target != models[1].target:
        raise NoComparison("The two models predict different columns.")
    before, now = _row_hashes(old[paths.TABLE], table, names)
    before, now = _numbered(before)[was_fitted], _numbered(now)
    if np.mean(~np.isin(before, now)) > _MOST_CHANGED:
        raise NoComparison("Rows that the old model trained on were edited or removed.")
    is_unseen = (split.roles == RowRole.TEST) & ~np.isin(now, before)
    if split.row_counts.groups and split.row_counts.column:
        before, now = _row_hashes(old[paths.TABLE], table, [split.row_counts.column])
        is_unseen &= ~np.isin(now, before[was_fitted])
    if not is_unseen.any():
        raise NoComparison("The old model trained on all of the new test rows.")

    roles = table.schema.roles
    columns = [*names, *models[1].encoding.columns, *outcome_columns(roles)]
    work = partial(_block_sums, roles, models)
    sums = np.sum(list(table.map(work, columns, is_unseen, split.blocks, label="Scoring")), axis=0)
    weights, squares, *errors = sums[:, sums[0] > 0]
    size = float(np.sqrt(squares.sum() / weights.sum()))
    return UnseenErrors(
        int(is_unseen.sum()), *(BlockErrors("", size, weights, own) for own in errors)
    )


def _cached(cache: Path, outputs: Mapping[str, str]) -> dict[Path, Path]:
    hashes = {path: outputs.get(path.as_posix(), "") for path in _NEEDED}
    files = {path: cache / "files/md5" / own[:2] / own[2:] for path, own in hashes.items()}
    if not all(file.is_file() for file in files.values()):
        raise NoComparison(
            "To compare on rows that neither model trained on, both runs' models and rows must be "
            "in DVC's cache. Fetch them with `dvc fetch --all-commits`. Without a remote, check "
            "out the other revision and run `dvc repro` there once."
        )
    return files


def _row_hashes(old_table: Path, table: Table, names: Sequence[str]) -> tuple[Keys, Keys]:
    """Return a hash of these columns for each row of the old table, and of the new."""
    with opened(old_table) as file:
        types = dict(zip(file.schema_arrow.names, file.schema_arrow.types, strict=True))
        shared = [name for name in names if name in table.schema.kinds and name in types]
        if shared != names or table.partitions[0](names).schema.types != [*map(types.get, names)]:
            raise NoComparison("The table no longer has the old model's columns as they were.")
        before = [_hashes(batch.select(names)) for batch in file.iter_batches(columns=names)]
    return np.concatenate(before), np.concatenate(list(table.map(_hashes, names, label="Matching")))


def _hashes(batch: pa.RecordBatch) -> Keys:
    hashes = np.zeros(batch.num_rows, dtype=np.uint64)
    for name in batch.schema.names:
        keys, is_present = cell_keys(batch, name)
        hashes = scramble(hashes + keys * is_present, 0, 1)
    return hashes


def _numbered(hashes: Keys) -> Keys:
    """Tell equal rows apart by their order, so that a new copy of an old row counts as new."""
    order = np.argsort(hashes, kind="stable")
    ranked = hashes[order]
    hashes[order] = ranked + (np.arange(len(ranked)) - np.searchsorted(ranked, ranked)).astype("u8")
    return hashes


def _block_sums(
    roles: ColumnRoles, models: list[Model], batch: pa.RecordBatch, is_kept: Mask, blocks: Indices
) -> Matrix:
    """Return each block's weight, squared target, and squared errors of each model."""
    batch, blocks = batch.filter(is_kept), blocks[is_kept].astype(np.intp)
    target, weights = target_and_weights(batch, roles)
    errors = [target - model.predict_rows(encode(batch, model.encoding)) for model in models]
    summed = [weights, *(weights * own**2 for own in (target, *errors))]
    return np.array([block_sums(blocks, own) for own in summed])
