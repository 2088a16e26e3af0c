"""`ridgeway upgrade`: adopting the installed Ridgeway and libraries."""

import hashlib
import re
from pathlib import Path

from ridgeway.project import paths
from ridgeway.project.commands import template
from ridgeway.project.commands.tools import dvc_command
from ridgeway.project.commands.upgrade_params import upgraded_params
from ridgeway.project.commands.upgrade_pipeline import merged_pipeline
from ridgeway.project.pins import CODE_PIN, PIN
from ridgeway.runtime.files import read_if_present, write_bytes
from ridgeway.runtime.terminal import say

_RELEASED = Path(__file__).with_name("released_files.txt")


def upgrade_project(root: Path) -> None:
    """Bring the project's files up to the installed version. Nothing of the user's is lost."""
    is_checkout = (root / paths.SOURCE).is_dir()
    shipped = {} if is_checkout else template.pipeline_files()
    released = _RELEASED.read_text(encoding="utf-8").split()
    edited = {
        path
        for path in shipped
        if (old := read_if_present(root / path)) and _digest(old) not in released
    }
    # All is worked out before anything is written, so a refusal changes nothing.
    params, notes = upgraded_params(root)
    files = {paths.PARAMS: params} | shipped
    if paths.PIPELINE in edited:
        own = (root / paths.PIPELINE).read_bytes()
        files[paths.PIPELINE] = merged_pipeline(own, shipped[paths.PIPELINE])
    files[paths.REQUIREMENTS] = _repinned(root / paths.REQUIREMENTS, is_checkout).encode()
    files = {path: new for path, new in files.items() if new != read_if_present(root / path)}
    for path, content in files.items():
        if path in edited:
            say(f"{path} differs from any released, so a copy is kept as {_back_up(root / path)}.")
        write_bytes(root / path, content)
        say(f"Updated {path}.")
    say(
        *notes,
        f"Run `{dvc_command()} repro`, then `ridgeway compare`."
        if files
        else "Already up to date.",
    )


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _back_up(path: Path) -> Path:
    backup = path
    while backup.exists():
        backup = backup.with_name(f"{backup.name}.old")
    write_bytes(backup, path.read_bytes())
    return backup


def _repinned(path: Path, is_checkout: bool) -> str:
    """Return requirements.txt with the installed versions, and with the user's own lines kept."""
    if not path.exists():
        return template.requirements_text()
    installed = template.installed_pins()
    text = PIN.sub(
        lambda pin: f"{pin[1]}=={installed.pop(pin[1].lower(), pin[2])}",
        path.read_text(encoding="utf-8"),
    )
    lines = [line for line in text.splitlines() if not re.match(r"ridgeway *@", line)]
    lines += [f"{name}=={version}" for name, version in installed.items()]
    if not is_checkout:
        place = next((n for n, line in enumerate(lines) if CODE_PIN.match(line)), len(lines))
        lines[place : place + 1] = template.ridgeway_pin()
    return "\n".join([*lines, ""])
