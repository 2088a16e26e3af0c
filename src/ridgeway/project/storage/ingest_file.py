"""Reading the user's table into the typed file that the later stages read."""

from collections.abc import Sequence
from pathlib import Path

from ridgeway.project.storage.row_files import TableWriter, read_table
from ridgeway.settings.sections import Settings
from ridgeway.steps.ingest import ingest, with_followed_ids
from ridgeway.table.partitions import Table


def ingest_into_file(
    typed: Path, settings: Settings, drop: Sequence[str] = ()
) -> tuple[Table, list[str]]:
    """Write the table at `data.path` to `typed`. Return it, and what was inferred in words."""

    def read(own: Settings) -> tuple[Table, list[str]]:
        with TableWriter(typed) as writer:
            schema, remarks = ingest(own.data.path, own, writer, drop)
            writer.finish(schema)
        return read_table(typed), remarks

    return with_followed_ids(read, settings)
