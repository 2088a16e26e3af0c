"""Reading a project's params.yaml and dvc.yaml."""

from pathlib import Path
from typing import Any, NamedTuple

from ridgeway.project import paths
from ridgeway.runtime.errors import UserError
from ridgeway.settings.parse import load_yaml


class Declaration(NamedTuple):
    """What dvc.yaml says of one stage."""

    dependencies: list[Path]
    sections: list[str]
    outputs: list[Path]


def project_root() -> Path:
    """Return the project that the working directory is in, or raise UserError."""
    root = paths.find_root()
    if root is None:
        raise UserError(
            "This folder is not in a Ridgeway project: it has no dvc.yaml and params.yaml.\n"
            "Go to one, or make one with `ridgeway init`."
        )
    return root


def read_yaml(path: Path) -> dict[str, Any]:
    """Return a YAML file's top-level mapping, with its scalars as text."""
    return load_yaml(path.read_bytes(), str(path))


def declarations(root: Path, table_path: str) -> dict[str, Declaration]:
    """Return what each stage reads and writes, with `table_path` in place of ${data.path}."""

    def named(entries: list[Any]) -> list[Path]:
        names = (entry if isinstance(entry, str) else next(iter(entry)) for entry in entries)
        return [Path(table_path if name == "${data.path}" else name) for name in names]

    return {
        name: Declaration(
            named(stage.get("deps", [])),
            [section for section in stage.get("params", []) if isinstance(section, str)],
            named([entry for key in ("outs", "metrics", "plots") for entry in stage.get(key, [])]),
        )
        for name, stage in read_yaml(root / paths.PIPELINE)["stages"].items()
    }


def training_table() -> list[Path]:
    """Return the table of the project that the working directory is in, if there is one."""
    root = paths.find_root()
    data = read_yaml(root / paths.PARAMS).get("data") if root else None
    return [root / str(data.get("path"))] if root and isinstance(data, dict) else []


def delivered_model(pipeline: bytes | None) -> Path:
    """Return the model to use, given dvc.yaml: `final`, unless the pipeline makes none."""
    final = paths.model("final")
    return (
        final if pipeline is None or final.as_posix().encode() in pipeline else paths.model("best")
    )
