"""Immutable records, and their form as JSON."""

from dataclasses import dataclass, fields
from typing import Any, TypeVar, dataclass_transform

import msgspec
import numpy as np

T = TypeVar("T")


def _seal_arrays(self: object) -> None:
    for value in vars(self).values():
        if isinstance(value, np.ndarray):
            value.flags.writeable = False


def _repr(self: Any) -> str:
    shown = (f"{own.name}={getattr(self, own.name)!r}" for own in fields(self) if own.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


@dataclass_transform(frozen_default=True, eq_default=False)
def record(cls: type[T]) -> type[T]:
    """Make a class a frozen dataclass whose arrays are read-only."""
    cls.__post_init__ = _seal_arrays  # type: ignore[attr-defined]
    # Shared, because compiling one for each class slows the start of every stage.
    if "__repr__" not in vars(cls):
        cls.__repr__ = _repr  # type: ignore[method-assign]
    return dataclass(frozen=True, eq=False, repr=False)(cls)


def to_json(value: object) -> bytes:
    """Return records, arrays and plain values as indented JSON at full precision."""
    compact = msgspec.json.encode(value, enc_hook=lambda array: array.tolist())
    return msgspec.json.format(compact, indent=2) + b"\n"


def from_json(text: bytes, kind: type[T]) -> T:
    """Return the record in `text`. Raises msgspec.DecodeError if it has another shape."""
    return msgspec.json.decode(text, type=kind, dec_hook=_to_array)


def _to_array(_: Any, numbers: Any) -> Any:
    array = np.array(numbers, dtype=np.float64)
    if not isinstance(numbers, list) or not np.isfinite(array).all():
        raise ValueError("Expected a list of finite numbers")
    return array
