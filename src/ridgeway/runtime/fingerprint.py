"""Telling one copy of Ridgeway's code from another, whatever its version number says."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def code_fingerprint() -> str:
    """Return a hash of the package's code and templates, the same on every platform."""
    package = Path(__file__).parents[1]
    digest = hashlib.sha256()
    for path in sorted([*package.rglob("*.py"), *package.rglob("*.j2")], key=Path.as_posix):
        # A wheel carries the stage scripts too. DVC tracks the project's own copies of those.
        if path.relative_to(package).parts[0] != "template":
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]
