"""requirements.txt pins the code behind the results, and DVC reruns everything if it changes."""

import re
import sys

from ridgeway.project import paths
from ridgeway.runtime.errors import UserError

PIN = re.compile(r"^([\w.-]+)==([^\s;#]+)", re.MULTILINE)
CODE_PIN = re.compile(r"^# Ridgeway \S+, code (\w+)$", re.MULTILINE)

# The libraries that can change a number, and the names that they are imported by.
_MODULES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "pyarrow": "pyarrow",
    "clevercsv": "clevercsv",
    "chardet": "chardet",
    "python-calamine": "python_calamine",
    "msgspec": "msgspec",
}


def check_pins() -> None:
    """Raise unless Ridgeway and the libraries loaded so far are the ones pinned."""
    text = paths.REQUIREMENTS.read_text(encoding="utf-8")
    differences = []
    for name, pinned in PIN.findall(text):
        module = sys.modules.get(_MODULES.get(name.lower(), ""))
        if module and (installed := _version(module, name)) != pinned:
            differences.append(f"{name} {pinned}, but {installed} is installed")
    if code := CODE_PIN.search(text):
        from ridgeway.runtime.fingerprint import code_fingerprint

        if code[1] != code_fingerprint():
            differences.append(f"Ridgeway's code {code[1]}, but {code_fingerprint()} is installed")
    if differences:
        raise UserError(
            f"{paths.REQUIREMENTS} pins {'; '.join(differences)}. Their results must not mix.\n"
            "Run `pip install -r requirements.txt` to go back, or `ridgeway upgrade` to adopt "
            "what is installed."
        )


def _version(module: object, name: str) -> str:
    if version := getattr(module, "__version__", None):
        return str(version)
    from importlib import metadata

    return metadata.version(name)
