"""Immutable records, and their form as JSON."""

from dataclasses import MISSING, FrozenInstanceError, dataclass, fields
from itertools import islice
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


def _fill(self: Any, /, *values: object, **named: object) -> None:
    declared, own = self.__dataclass_fields__, vars(self)
    own.update(zip(declared, values, strict=False))
    for name in islice(declared, len(values), None):
        field = declared[name]
        own[name] = named.pop(name, field.default)
        if own[name] is MISSING and field.default_factory is MISSING:
            raise TypeError(f"{type(self).__name__} needs {name}")
        if own[name] is MISSING:
            own[name] = field.default_factory()
    if named or len(values) > len(declared):
        raise TypeError(f"{type(self).__name__} takes only {', '.join(declared)}, each once")
    _seal_arrays(self)


def _refuse(self: object, name: str, _: object = None) -> None:
    raise FrozenInstanceError(f"cannot change {name} of a {type(self).__name__}")


@dataclass_transform(frozen_default=True, eq_default=False)
def record(cls: type[T]) -> type[T]:
    """Make a class a frozen dataclass whose arrays are read-only."""
    # Shared, because compiling them for each class would be a tenth of every stage's time.
    shared = {"__init__": _fill, "__post_init__": _seal_arrays, "__repr__": _repr}
    for name, method in (shared | {"__setattr__": _refuse, "__delattr__": _refuse}).items():
        if name not in vars(cls):
            setattr(cls, name, method)
    return dataclass(init=False, eq=False, repr=False)(cls)


def to_json(value: object) -> bytes:
    """Return records, arrays and plain values as indented JSON at full precision."""
    compact = msgspec.json.encode(value, enc_hook=lambda array: array.tolist())
    return msgspec.json.format(compact, indent=2) + b"\n"


def from_json(text: bytes | msgspec.Raw, kind: type[T]) -> T:
    """Return the record in `text`. Raises msgspec.DecodeError if it has another shape."""
    return msgspec.json.decode(text, type=kind, dec_hook=_to_array)


def _to_array(_: Any, numbers: Any) -> Any:
    array = np.array(numbers, dtype=np.float64)
    if not isinstance(numbers, list) or not np.isfinite(array).all():
        raise ValueError("Expected a list of finite numbers")
    return array
