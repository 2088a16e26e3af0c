"""Writing a commented params.yaml."""

import re
from collections.abc import Mapping
from pathlib import Path

import jinja2
import yaml

from ridgeway.report.console import by_reason
from ridgeway.runtime.errors import listed
from ridgeway.settings.sections import Settings

_PLAIN = re.compile(r"[^\W\d][\w./-]*")
_KEYWORDS = {"null", "true", "false", "yes", "no", "on", "off", "y", "n"}
_LINE = 80


def params_text(settings: Settings, left_out: Mapping[str, str]) -> str:
    """Return params.yaml with these values, a comment on each, and the columns left out."""
    environment = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True)
    environment.filters["yaml"] = to_yaml
    template = Path(__file__).with_name("params.yaml.j2").read_text(encoding="utf-8")
    reasons = [
        (reason.split(":")[0], listed([to_yaml(name) for name in names], 20))
        for reason, names in by_reason(left_out).items()
    ]
    return environment.from_string(template).render(vars(settings), left_out=reasons)


def to_yaml(value: object) -> str:
    """Return a value as YAML that every version of the language reads the same way."""
    if isinstance(value, tuple):
        items = [to_yaml(item) for item in value]
        line = f"[{', '.join(items)}]"
        # `dvc exp run -S` loses comments after a block list, but not after a bracketed one.
        return (
            line
            if len(line) < _LINE
            else "[\n" + "".join(f"    {item},\n" for item in items) + "    ]"
        )
    if isinstance(value, dict):
        pairs = (f"{to_yaml(key)}: {to_yaml(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if not isinstance(value, str):
        return "null" if value is None else str(value).lower()
    if _PLAIN.fullmatch(value) and value.lower() not in _KEYWORDS:
        return value
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=2**30).rstrip("\n")
