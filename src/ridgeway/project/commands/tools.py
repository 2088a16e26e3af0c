"""Running git and DVC."""

import os
import subprocess
import sys
from pathlib import Path

from ridgeway.runtime.errors import UserError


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
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    done = subprocess.run(
        # -P keeps the user's files, such as numbers.py, from shadowing modules.
        [sys.executable, "-P", "-m", "dvc", *arguments],
        cwd=folder,
        env=os.environ | {"DVC_NO_ANALYTICS": "1", "PATH": search_path},
        capture_output=True,
        check=False,
    )
    if done.returncode:
        raise UserError(
            f"`dvc {arguments[0]}` failed:\n{done.stderr.decode(errors='replace').strip()}"
        )
    return done.stdout
