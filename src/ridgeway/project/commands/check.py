"""`ridgeway check`: proof that the committed metrics come from the params, data and code."""

import json
import math
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ridgeway.project import paths
from ridgeway.project.commands.tools import committed, dvc, set_up_dvc
from ridgeway.project.pipeline import declarations, read_yaml
from ridgeway.runtime.errors import UserError, listed
from ridgeway.runtime.files import read_if_present
from ridgeway.runtime.terminal import say
from ridgeway.settings.parse import parse_settings

# Other processors and BLAS builds round differently.
_RELATIVE, _ABSOLUTE = 1e-6, 1e-9


def check_project(root: Path) -> None:
    """Raise unless a rerun from nothing gives the metrics that are committed, and those here."""
    say("Rerunning every stage in a scratch copy.")
    fresh = _rerun(root)
    problems: list[str] = []
    for path, content in fresh.items():
        here = read_if_present(root / path)
        # Both count: a `dvc repro` before the check would have refreshed the working copy.
        versions = {here: str(path)}
        if at_head := committed(root, "HEAD", path):
            versions.setdefault(at_head, f"{path} (as committed)")
        for version, label in versions.items():
            try:
                problems += _differences(
                    json.loads(version or ""), json.loads(content), label + ":"
                )
            except ValueError:
                problems.append(f"{label} is missing or damaged")
    if problems:
        shown = "\n  ".join(
            problems[:10] + [f"and {len(problems) - 10:,} more"] * (len(problems) > 10)
        )
        raise UserError(
            f"A rerun gives other metrics:\n  {shown}\n"
            "Run `dvc repro --force`, then commit dvc.lock and metrics/."
        )
    say(f"The metrics are reproduced: {listed([path.name for path in fresh])}.")


def _rerun(root: Path) -> dict[Path, bytes]:
    table = parse_settings(read_yaml(root / paths.PARAMS), str(paths.PARAMS)).data.path
    stages = declarations(root, table).values()
    outputs = [path for stage in stages for path in stage.outputs]
    sources = {path for stage in stages for path in stage.dependencies} - set(outputs)
    with tempfile.TemporaryDirectory() as temporary:
        # Deep enough that a table at ../data still lands inside the temporary folder.
        depth = max(path.parts.count("..") for path in sources)
        scratch = Path(temporary, *["project"] * (1 + depth))
        scratch.mkdir(parents=True)
        for path in (paths.PIPELINE, paths.PARAMS, *sorted(sources)):
            if not (root / path).exists():
                raise UserError(
                    f"{path} does not exist.\nRestore it; a table comes with `dvc pull`."
                )
            if not path.is_absolute():
                _copy(root / path, Path(os.path.normpath(scratch / path)))
        set_up_dvc(scratch, "--no-scm")
        shutil.copyfile(root / ".dvcignore", scratch / ".dvcignore")
        dvc(scratch, "repro", "--force", "--no-commit")
        return {
            path: (scratch / path).read_bytes() for path in outputs if path.parent == paths.METRICS
        }


def _copy(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, destination, dirs_exist_ok=True)
    else:
        shutil.copy2(source, destination)


def _differences(stored: Any, fresh: Any, place: str) -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in {**stored, **fresh}:
            dot = " " if place.endswith(":") else "."
            yield from _differences(stored.get(key), fresh.get(key), f"{place}{dot}{key}")
    elif isinstance(stored, list) and isinstance(fresh, list):
        if len(stored) != len(fresh):
            yield f"{place} has {len(stored)} entries, and the rerun {len(fresh)}"
            return
        for index, (old, new) in enumerate(zip(stored, fresh, strict=True)):
            yield from _differences(old, new, f"{place}[{index}]")
    elif stored != fresh and not _is_rounding(stored, fresh):
        yield f"{place} is {stored}, and in the rerun {fresh}"


def _is_rounding(stored: object, fresh: object) -> bool:
    if not (isinstance(stored, float) and isinstance(fresh, float)):
        return False
    return math.isclose(stored, fresh, rel_tol=_RELATIVE, abs_tol=_ABSOLUTE)
