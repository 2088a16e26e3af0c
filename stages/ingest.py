"""Read the user's table into typed columns."""

from ridgeway.project.row_files import TableWriter
from ridgeway.project.stage import stage
from ridgeway.steps.ingest import ingest
from ridgeway.terminal import say

with stage("ingest") as settings:
    with TableWriter() as writer:
        schema, remarks = ingest(settings.data.path, settings, writer)
        writer.finish(schema)
    say(*remarks)
