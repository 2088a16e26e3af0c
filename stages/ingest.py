"""Read the user's table into typed columns."""

from ridgeway.project import paths
from ridgeway.project.stage import stage
from ridgeway.project.storage.ingest_file import ingest_into_file
from ridgeway.runtime.terminal import say

with stage("ingest") as run:
    _, remarks = ingest_into_file(paths.TABLE, run.settings)
    say(*remarks)
