"""`ridgeway init`: a complete DVC project around a table."""

import filecmp
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ridgeway.project import paths
from ridgeway.project.commands import template
from ridgeway.project.commands.params_file import params_text
from ridgeway.project.commands.suggestion import suggest_settings
from ridgeway.project.commands.tools import dvc, dvc_command, git, set_up_dvc
from ridgeway.report.console import left_out_columns
from ridgeway.runtime.errors import UserError, listed
from ridgeway.runtime.files import read_if_present, replacing, write_bytes
from ridgeway.runtime.terminal import say
from ridgeway.table.sources.folder import files_under

_RAW = Path("data/raw")


def create_project(table: Path, folder: Path, data: Mapping[str, Any]) -> None:
    """Make the project. Nothing is overwritten, and a run that was cut short can be repeated."""
    files = template.pipeline_files() | {paths.REQUIREMENTS: template.requirements_text().encode()}
    home = _home_of(table, folder)
    settings, left_out, remarks, question = suggest_settings(table, data)
    settings = replace(settings, data=replace(settings.data, path=home.as_posix()))
    files[paths.PARAMS] = params_text(settings, left_out).encode()
    _refuse_conflicts(folder, files, table, home)
    say(*remarks, *left_out_columns(left_out), question)

    folder.mkdir(parents=True, exist_ok=True)
    shared = template.shared_lines()
    is_new_repository = _set_up_repositories(folder)
    for path, lines in shared.items():
        _add_lines(folder / path, lines)
    if not (folder / home).exists():
        _copy(table, folder / home)
        say(f"Copied the table to {folder / home}. The project reads that copy.")
    tracking = _keep_out_of_git(folder, home)
    # Every DVC command fails on a dvc.yaml that lacks its params, so it comes last.
    for path in sorted(files, key=lambda path: path == paths.PIPELINE):
        write_bytes(folder / path, files[path])

    ours = [str(path) for path in (*files, *shared, *tracking, ".dvc")]
    is_committed = is_new_repository and _commit(folder, ours)
    say(
        f"Made a project in {folder}.",
        *([] if is_committed else ["Commit its files to git: `dvc exp run` needs a first commit."]),
        f"Next: look over params.yaml, then run `{dvc_command()} repro`"
        + ("." if folder.samefile(".") else f" in {folder}."),
    )


def _home_of(table: Path, folder: Path) -> Path:
    """Return the table's path in the project: where it is, or else under data/raw."""
    if folder.resolve().is_relative_to(table.resolve()):
        raise UserError(f"{folder} is inside the table {table}.\nChoose another folder with --dir.")
    place = table.parent.resolve() / table.name
    if not place.is_relative_to(folder.resolve()) or table.is_symlink():
        return _RAW / table.resolve().name
    home = place.relative_to(folder.resolve())
    if any(
        own.is_relative_to(home) or home.is_relative_to(own) for own in (paths.WORK, paths.RESULTS)
    ):
        raise UserError(
            f"The project's outputs would go in {table}.\nChoose another folder with --dir."
        )
    return home


def _refuse_conflicts(folder: Path, files: Mapping[Path, bytes], table: Path, home: Path) -> None:
    def differs(path: Path) -> bool:
        return not (folder / path).is_file() or (folder / path).read_bytes() != files.get(path)

    # DVC deletes a stage's outputs before running it.
    outputs = [path for own in paths.OUTPUT_FOLDERS for path in (folder / own).glob("*")]
    taken = [folder / path for path in files if (folder / path).exists() and differs(path)]
    if (folder / home).exists() and not _same(table, folder / home):
        taken.append(folder / home)
    if taken or outputs:
        raise UserError(
            f"Already there: {listed([*taken, *outputs], 4)}. Nothing was changed.\n"
            "Choose a new folder with --dir."
        )


def _same(one: Path, other: Path) -> bool:
    if one.samefile(other) or one.is_dir() != other.is_dir():
        return one.samefile(other)
    if one.is_file():
        return filecmp.cmp(one, other, shallow=False)
    names, others = ([file.relative_to(own) for file in files_under(own)] for own in (one, other))
    return names == others and all(_same(one / name, other / name) for name in names)


def _copy(table: Path, destination: Path) -> None:
    with replacing(destination) as scratch:
        for file in files_under(table) if table.is_dir() else [table]:
            copy = scratch / file.relative_to(table)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)


def _add_lines(path: Path, lines: Sequence[str]) -> None:
    content = read_if_present(path) or b""
    missing = [line.encode() for line in lines if line.encode() not in content.splitlines()]
    if missing:
        gap = b"\n" if content and not content.endswith(b"\n") else b""
        write_bytes(path, content + gap + b"\n".join(missing) + b"\n")


def _set_up_repositories(folder: Path) -> bool:
    """Set up git and DVC where they are missing. Return whether git has no commit yet."""
    is_in_git = git(folder, "rev-parse", "--is-inside-work-tree").returncode == 0
    if not is_in_git or git(folder, "check-ignore", "--quiet", str(paths.PIPELINE)).returncode == 0:
        made = git(folder, "init", "--quiet")
        if made.returncode:
            raise UserError(f"`git init` failed:\n{made.stderr.decode(errors='replace').strip()}")
    is_top = (folder / ".git").exists()
    set_up_dvc(folder, *([] if is_top else ["--subdir"]))
    return is_top and git(folder, "rev-parse", "--verify", "HEAD").returncode != 0


def _keep_out_of_git(folder: Path, home: Path) -> list[Path]:
    """Hand the table to DVC, and return the files that git should hold in its place."""
    if git(folder, "--literal-pathspecs", "ls-files", "--", str(home)).stdout:
        say(f"{home} is already in git, so it stays there.")
        return []
    dvc(folder, "add", "--no-relink", "--", str(home))
    candidates = home.with_name(f"{home.name}.dvc"), home.with_name(".gitignore")
    return [path for path in candidates if (folder / path).exists()]


def _commit(folder: Path, files: Sequence[str]) -> bool:
    steps = ("add",), ("commit", "--message", "Start a Ridgeway project")
    return all(
        git(folder, "--literal-pathspecs", *step, "--", *files).returncode == 0 for step in steps
    )
