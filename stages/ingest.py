"""Read the user's table into typed columns."""

from ridgeway.project.stage import stage
from ridgeway.project.storage.row_files import TableWriter
from ridgeway.runtime.terminal import say
from ridgeway.steps.ingest import ingest

with stage("ingest") as run:
    with TableWriter() as writer:
        schema, remarks = ingest(run.settings.data.path, run.settings, writer)
        writer.finish(schema)
    say(*remarks)
