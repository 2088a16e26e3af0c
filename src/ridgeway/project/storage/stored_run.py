"""A run whose records live in the project's files."""

from typing import Any

from ridgeway.project import paths
from ridgeway.project.storage.store import File, json_file, lazy_file
from ridgeway.steps.helpers.row_records import RowCounts
from ridgeway.steps.helpers.run import Run

_ROW_FILES = {
    "table": lazy_file("row_files", "table"),
    "outliers": lazy_file("row_files", "outliers"),
    "split": lazy_file("row_files", "split"),
    "row_counts": json_file(paths.ROW_COUNTS, RowCounts),
}
_NEVER_STORED = "settings", "metrics", "placement"


def _file_of(name: str) -> File | None:
    if name in _ROW_FILES or name in _NEVER_STORED:
        return _ROW_FILES.get(name)
    # The first stages have no use for the models and the solvers that this loads.
    from ridgeway.project.storage.fit_files import FIT_FILES

    return FIT_FILES.get(name)


class StoredRun(Run):
    """Reads a record from its file when a step first asks for it, and writes each one it sets."""

    def __getattr__(self, name: str) -> Any:
        if name == "best":
            return self.best_model.family
        if not (file := _file_of(name)):
            raise AttributeError(name)
        return vars(self).setdefault(name, file.read())

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if file := _file_of(name):
            file.write(value)
