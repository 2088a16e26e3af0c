"""Bringing the contents of an older model file up to today's format."""

from typing import Any

import msgspec


def from_format_1(content: bytes) -> bytes:
    """Return a format 1 file in format 2. It was a polynomial, with no floor and no bounds."""
    old: dict[str, Any] = msgspec.json.decode(content, type=dict)
    added: dict[str, Any] = {
        "format": 2,
        "target_scale": "log" if old.get("log_target") else "identity",
        "shape": "polynomial",
        "effect_terms": {},
        "prior_deviations": [],
        "noise": 1.0,
        "limits": {},
    }
    return msgspec.json.encode(old | added)
