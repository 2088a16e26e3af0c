"""Read the user's table into typed columns."""

from ridgeway.project.row_files import table_writer, write_schema
from ridgeway.project.stage import stage
from ridgeway.steps.ingest import ingest
from ridgeway.terminal import say

with stage("ingest") as settings:
    with table_writer() as writer:
        schema, remarks = ingest(settings.data.path, settings, writer)
    write_schema(schema)
    say(*remarks)
