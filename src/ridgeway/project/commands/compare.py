"""`ridgeway compare`: is this run better than an earlier one, or can that not be told?"""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ridgeway.project import paths
from ridgeway.project.commands.tools import committed, dvc, git
from ridgeway.runtime.errors import UserError, counted, in_words, listed, quoted
from ridgeway.runtime.files import read_if_present
from ridgeway.runtime.records import from_json
from ridgeway.settings.parse import load_yaml, parse_settings
from ridgeway.settings.sections import Settings
from ridgeway.steps.helpers.metrics import paired, rmse_of
from ridgeway.steps.helpers.results import BlockErrors


class _Best(msgspec.Struct):
    family: str
    degree: int
    alpha: float
    shape: str = ""

    def __str__(self) -> str:
        form = self.shape if self.shape in ("curves", "interactions") else f"degree {self.degree}"
        return f"{in_words(self.family)}, {form}, alpha {self.alpha:.4g}"


class _Blocks(msgspec.Struct):
    validation: BlockErrors
    test: BlockErrors


class _Run(NamedTuple):
    best: _Best
    blocks: _Blocks
    # From dvc.lock, since that is what made the metrics.
    settings: Settings
    # Of the stages' dependencies and outputs.
    hashes: dict[str, str]


def compare_runs(root: Path, revision: str) -> Iterator[str]:
    """Yield a verdict on the last run against a committed one, and what changed between them."""
    if git(root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").returncode:
        raise UserError(
            f"git has no revision {quoted(revision)} here.\nName a commit, branch or tag. "
            "A shallow clone needs `git fetch --unshallow`, and a new project a first commit."
        )
    old = _load(lambda path: committed(root, revision, path), revision)
    new = _load(lambda path: read_if_present(root / path), "The workspace")
    if stale := _changed_since_the_run(root):
        raise UserError(f"{listed(stale)} changed since the last run.\nRun `dvc repro` first.")

    yield f"The workspace against {revision}"
    has_new_rows = old.hashes.get(old.settings.data.path) != new.hashes.get(new.settings.data.path)
    differ = has_new_rows and old.blocks.validation.rows != new.blocks.validation.rows
    if differ:
        yield _verdict_on_unseen_rows(root, old, new)
    else:
        yield _verdict("Validation", old.blocks.validation, new.blocks.validation)
    yield ""
    yield f"Model: {old.best} -> {new.best}"
    changes = [
        f"{key}: {_shown(one, other)}"
        for key, one, other in _changed_params(old.settings, new.settings)
    ]
    if has_new_rows:
        changes.append("the table's contents")
    code = map(Path.as_posix, (paths.SOURCE, paths.REPORT_SOURCE, paths.REQUIREMENTS))
    if any(old.hashes.get(path) != new.hashes.get(path) for path in code):
        changes.append("the code or its libraries")
    yield "Changed:" if changes else "Nothing changed in the params, the table or the code."
    yield from (f"  {change}" for change in changes)
    yield ""
    if differ:
        for kind in ("validation", "test"):
            scores = (rmse_of(getattr(run.blocks, kind)) for run in (old, new))
            yield f"{kind.capitalize()} RMSE {' -> '.join(f'{own:.5g}' for own in scores)}."
        yield "Those are each run's own scores, and not on the same rows."
    else:
        yield _verdict("Test", old.blocks.test, new.blocks.test)
        yield "Decide by validation: choosing by the test rows wears them out."


def _verdict_on_unseen_rows(root: Path, old: _Run, new: _Run) -> str:
    from ridgeway.project.commands.unseen_rows import NoComparison, errors_on_unseen_rows

    try:
        found = errors_on_unseen_rows(root, old.hashes, new.hashes)
    except NoComparison as reason:
        return f"Unseen rows: cannot tell. {reason}"
    rows = f"{counted(found.rows, 'row')} that neither model trained on"
    return _verdict("Unseen rows", found.old, found.new, rows)


def _changed_since_the_run(root: Path) -> list[str]:
    """Return the inputs that DVC finds edited. What the stages make for each other is no input."""
    stages = json.loads(dvc(root, "status", "--json", str(paths.PIPELINE))).values()
    entries = [entry for stage in stages for entry in stage if isinstance(entry, dict)]
    states = [state for entry in entries for state in entry.get("changed deps", {}).items()]
    edited = {name for name, state in states if state not in ("deleted", "not in cache")}
    return sorted(
        name for name in edited if not any(map(Path(name).is_relative_to, paths.OUTPUT_FOLDERS))
    )


def _load(read: Callable[[Path], bytes | None], label: str) -> _Run:
    best, blocks, lock = map(read, (paths.metrics("best"), paths.metrics("blocks"), paths.LOCK))
    remedy = "Run `dvc repro`, and commit dvc.lock and metrics/ for each run to compare."
    if best is None or blocks is None or lock is None:
        raise UserError(f"{label} has no finished run.\n{remedy}")
    if any(b"\n<<<<<<< " in b"\n" + own for own in (best, blocks, lock)):
        raise UserError(
            f"{label} has a merge conflict in dvc.lock or metrics/.\n"
            "Run `git checkout HEAD -- dvc.lock metrics`, then `dvc repro`, and commit."
        )
    try:
        stages = load_yaml(lock, str(paths.LOCK))["stages"].values()
        params: dict[str, Any] = {}
        for stage in stages:
            for section, values in stage.get("params", {}).get(str(paths.PARAMS), {}).items():
                if params.setdefault(section, values) != values:
                    raise UserError(f"{label} has a run that stopped midway.\n{remedy}")
        hashes = {
            file["path"]: file["md5"]
            for stage in stages
            for file in (*stage.get("deps", []), *stage.get("outs", []))
        }
        settings = parse_settings(
            {key: params.get(key) for key in Settings.__annotations__}, "dvc.lock"
        )
        return _Run(from_json(best, _Best), from_json(blocks, _Blocks), settings, hashes)
    except (msgspec.DecodeError, KeyError, AttributeError) as error:
        raise UserError(f"{label} has damaged metrics or a damaged dvc.lock.\n{remedy}") from error


def _changed_params(old: Settings, new: Settings) -> Iterator[tuple[str, object, object]]:
    for name, section in vars(new).items():
        for key, value in vars(section).items():
            if (before := getattr(getattr(old, name), key)) != value:
                yield f"{name}.{key}", before, value


def _shown(old: object, new: object) -> str:
    if isinstance(old, tuple) and isinstance(new, tuple) and len(old) + len(new) > 12:
        added, removed = sorted(set(new) - set(old)), sorted(set(old) - set(new))
        parts = [f"added {listed(added)}"] * bool(added) + [f"removed {listed(removed)}"] * bool(
            removed
        )
        return "; ".join(parts) or "reordered"
    return " -> ".join(msgspec.json.encode(value).decode() for value in (old, new))


def _verdict(kind: str, old: BlockErrors, new: BlockErrors, rows: str = "the same rows") -> str:
    scores = f"RMSE {rmse_of(old):.5g} -> {rmse_of(new):.5g}"
    if old.rows != new.rows:
        return f"{kind}: cannot tell. {scores}, but not on the same rows, so they do not compare."
    if len(new.weights) < 2:
        return f"{kind}: cannot tell. {scores} on {rows}, but too few for an interval."
    found = paired(new, old.squared_errors)
    interval = f"{found['low']:+.3g} to {found['high']:+.3g}"
    return (
        f"{kind}: {found['verdict']}. {scores} on {rows}; difference "
        f"{found['rmse_difference']:+.3g} (95% interval {interval})."
    )
