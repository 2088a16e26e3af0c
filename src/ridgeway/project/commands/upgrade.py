"""`ridgeway upgrade`: adopting the installed Ridgeway and libraries."""

import re
from pathlib import Path

from ridgeway.project import paths
from ridgeway.project.commands import template
from ridgeway.project.commands.tools import committed
from ridgeway.project.pins import CODE_PIN, PIN
from ridgeway.runtime.files import read_if_present, write_bytes
from ridgeway.runtime.terminal import say


def upgrade_project(root: Path) -> None:
    is_checkout = (root / paths.SOURCE).is_dir()
    files = {} if is_checkout else template.pipeline_files()
    files[paths.REQUIREMENTS] = _repinned(root / paths.REQUIREMENTS, is_checkout).encode()
    changed = False
    for path, content in files.items():
        old = read_if_present(root / path)
        if old == content:
            continue
        changed = True
        if old is not None and path != paths.REQUIREMENTS and old != committed(root, "HEAD", path):
            backup = root / path
            while backup.exists():
                backup = backup.with_name(f"{backup.name}.old")
            write_bytes(backup, old)
            say(f"{path} was not committed as it stood, so it is kept as {backup}.")
        write_bytes(root / path, content)
        say(f"Updated {path}.")
    say("Run `dvc repro`, then `ridgeway compare`." if changed else "Already up to date.")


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
