"""What surrounds every stage: checked settings, pinned code, and no result from moving inputs."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ridgeway.project import paths
from ridgeway.project.pins import check_pins
from ridgeway.project.pipeline import Declaration, declarations, read_yaml
from ridgeway.project.storage import store
from ridgeway.project.storage.stored_run import StoredRun
from ridgeway.runtime.errors import UserError, listed
from ridgeway.runtime.progress import working
from ridgeway.runtime.terminal import exit_on_user_error, say
from ridgeway.settings.parse import parse_settings
from ridgeway.steps.helpers.run import Run


@contextmanager
def stage(name: str) -> Iterator[Run]:
    """Run a stage's body on the stored run. If it fails, none of its outputs is left.

    DVC records a stage's inputs after it ends. Had they been edited meanwhile, it would file the
    old result under the new inputs, so the stage fails instead.
    """
    with exit_on_user_error(), working(name):
        params = read_yaml(paths.PARAMS)
        settings = parse_settings(params, str(paths.PARAMS))
        declared = declarations(Path(), settings.data.path)[name]
        _check_for_dvc(declared, params)
        before = _state(declared, params)
        check_pins()
        try:
            yield (run := StoredRun(settings))
            for file, metrics in run.metrics.items():
                store.write_metrics(file, metrics)
            check_pins()
            after = _state(declared, read_yaml(paths.PARAMS))
            if changed := [key for key in before if before[key] != after[key]]:
                raise UserError(
                    f"{listed(changed)} changed while {name} ran, so its result was discarded.\n"
                    "Run `dvc repro` again."
                )
        except BaseException:
            for output in declared.outputs:
                with suppress(OSError):
                    output.unlink()
            raise


def _state(declared: Declaration, params: dict[str, object]) -> dict[str, object]:
    state: dict[str, object] = {str(path): _stamps(path) for path in declared.dependencies}
    return state | {f"{paths.PARAMS} ({key})": params.get(key) for key in declared.sections}


def _stamps(path: Path) -> dict[str, tuple[int, int]]:
    files = [str(path)] if path.is_file() else []
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = [name for name in subfolders if name != "__pycache__"]
        files += [os.path.join(folder, name) for name in names]
    return {file: ((found := os.stat(file)).st_size, found.st_mtime_ns) for file in files}


def _check_for_dvc(declared: Declaration, params: dict[str, object]) -> None:
    """Speak up about params that are valid but that DVC mishandles."""
    for section in declared.sections:
        if section not in params:
            raise UserError(
                f"{paths.PARAMS} has no section {section}, and DVC needs each one.\n"
                f"Add the line `{section}: {{}}` to use its defaults."
            )
        for number in re.findall(r"'(0\.0000\d{14,}|\d\.\d{13,}[eE]-\d+)'", str(params[section])):
            if float(number) < 1e-4:
                say(
                    f"DVC rounds {number} in dvc.lock, so it would rerun this stage every time. "
                    f"Write it as {float(number):.10g} in {section}."
                )
