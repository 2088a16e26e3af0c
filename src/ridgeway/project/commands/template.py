"""The files that every project shares with Ridgeway's checkout, and its requirements.txt."""

import json
import re
from importlib import metadata
from itertools import takewhile
from pathlib import Path

from ridgeway.project import paths
from ridgeway.runtime.fingerprint import code_fingerprint

_PACKAGE = Path(__file__).parents[2]
# A wheel carries a copy of the checkout's files.
_ROOT = _PACKAGE / "template" if (_PACKAGE / "template").is_dir() else _PACKAGE.parents[1]
_IGNORED_BY_GIT = [
    "/data/work/",
    "/data/results/",
    "/dvc_plots/",
    ".*.part",
    "__pycache__/",
    ".venv/",
]


def pipeline_files() -> dict[Path, bytes]:
    """Return dvc.yaml, the stage scripts and the plot templates, by their paths in a project."""
    found = [_ROOT / paths.PIPELINE, *_ROOT.glob("stages/*.py"), *_ROOT.glob("plots/*.json")]
    files = {path.relative_to(_ROOT): path.read_text(encoding="utf-8") for path in sorted(found)}
    # Outside the checkout, requirements.txt stands for Ridgeway's code.
    for source in (paths.SOURCE, paths.REPORT_SOURCE):
        files[paths.PIPELINE] = files[paths.PIPELINE].replace(f" {source.as_posix()},", "")
    return {path: text.encode() for path, text in files.items()}


def shared_lines() -> dict[Path, list[str]]:
    """Return the lines for the files that a folder may already have, which are added to."""
    names = (".gitattributes", ".dvcignore")
    lines = {Path(name): (_ROOT / name).read_text(encoding="utf-8").splitlines() for name in names}
    # What follows a blank line is for the checkout alone.
    shared = {path: list(takewhile(bool, own)) for path, own in lines.items()}
    return shared | {Path(".gitignore"): _IGNORED_BY_GIT}


def installed_pins() -> dict[str, str]:
    """Return the installed version of each library that Ridgeway requires."""
    required = [line for line in metadata.requires("ridgeway") or [] if "extra ==" not in line]
    names = sorted(re.split(r"[^\w.-]", line)[0].lower() for line in required)
    return {name: metadata.version(name) for name in names}


def ridgeway_pin() -> list[str]:
    """Return the lines that pin Ridgeway itself, by its code and by where it came from."""
    lines = [f"# Ridgeway {metadata.version('ridgeway')}, code {code_fingerprint()}"]
    # A bare `ridgeway==` would ask a package index for whatever has that name there.
    if origin := json.loads(metadata.distribution("ridgeway").read_text("direct_url.json") or "{}"):
        url, vcs = origin["url"], origin.get("vcs_info")
        lines.append(
            f"ridgeway @ {vcs['vcs']}+{url}@{vcs['commit_id']}" if vcs else f"ridgeway @ {url}"
        )
    return lines


def requirements_text() -> str:
    """Return a new project's requirements.txt."""
    heading = "# The code behind the results. `ridgeway upgrade` adopts what is installed instead."
    pins = [f"{name}=={version}" for name, version in installed_pins().items()]
    return "\n".join([heading, *ridgeway_pin(), *pins, ""])
