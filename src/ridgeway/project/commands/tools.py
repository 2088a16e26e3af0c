"""Running git and DVC."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from ridgeway.runtime.errors import UserError

_PROGRAMS = Path(sys.executable).parent
# -P keeps the user's files, such as numbers.py, from shadowing modules.
_DVC = (sys.executable, "-P", "-m", "dvc")


def git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    """Run git, and leave it to the caller to look at the exit code."""
    try:
        return subprocess.run(["git", "-C", folder, *arguments], capture_output=True, check=False)
    except FileNotFoundError as error:
        raise UserError("git is not on PATH.\nInstall git.") from error


def committed(root: Path, revision: str, path: Path) -> bytes | None:
    """Return a file's contents at a revision, or None if it is not there."""
    shown = git(root, "show", "--end-of-options", f"{revision}:./{path.as_posix()}")
    return None if shown.returncode else shown.stdout


def dvc(folder: Path, *arguments: str) -> bytes:
    """Run DVC with analytics off, and with this Python as the stages' `python`."""
    return _run([*_DVC, *arguments], folder, arguments[0])


def set_up_dvc(folder: Path, *init_options: str) -> None:
    """Run `dvc init` unless it has been, and keep DVC from contacting its makers."""
    commands = [] if (folder / ".dvc").exists() else [["init", *init_options]]
    commands += [["config", f"core.{key}", "false"] for key in ("analytics", "check_update")]
    # In one process, since starting DVC takes longer than any of them.
    script = f"from dvc.cli import main; raise SystemExit(any(map(main, {commands})))"
    _run([sys.executable, "-P", "-c", script], folder, commands[0][0])


def _run(command: Sequence[str], folder: Path, name: str) -> bytes:
    done = subprocess.run(command, cwd=folder, env=_environment(), capture_output=True, check=False)
    if done.returncode:
        raise UserError(f"`dvc {name}` failed:\n{done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def hand_over_to_dvc(arguments: Sequence[str]) -> NoReturn:
    """Replace this process with DVC, whose stages then run in this Python."""
    os.execve(sys.executable, [*_DVC, *arguments], _environment())


def dvc_command() -> str:
    """Return what to type for DVC: `dvc`, if that and the `python` on PATH will do."""
    python = shutil.which("python")
    if shutil.which("dvc") and python and Path(python).parent.samefile(_PROGRAMS):
        return "dvc"
    program = "ridgeway" if shutil.which("ridgeway") else str(_PROGRAMS / "ridgeway")
    return f"{shlex.quote(program)} dvc"


def _environment() -> dict[str, str]:
    search_path = os.pathsep.join([str(_PROGRAMS), os.environ.get("PATH", "")])
    return os.environ | {"DVC_NO_ANALYTICS": "1", "PATH": search_path}
