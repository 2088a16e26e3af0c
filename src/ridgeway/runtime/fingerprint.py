"""Telling one copy of Ridgeway's code from another, whatever its version number says."""

import hashlib
import os
from functools import cache


@cache
def code_fingerprint() -> str:
    """Return a hash of the package's code and templates, the same on every platform."""
    package, digest = os.path.dirname(os.path.dirname(__file__)), hashlib.sha256()
    for folder, subfolders, names in os.walk(package):
        # A wheel carries the stage scripts too. DVC tracks the project's own copies of those.
        subfolders[:] = sorted(set(subfolders) - {"template", "__pycache__"})
        for name in sorted(name for name in names if name.endswith((".py", ".j2"))):
            with open(os.path.join(folder, name), "rb", buffering=0) as file:
                digest.update(file.read().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]
