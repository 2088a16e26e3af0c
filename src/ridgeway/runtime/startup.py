"""Saving start-up time in Ridgeway's own processes. On a small table, imports are most of it."""

import sys
from importlib.machinery import ModuleSpec


class _NoPandas:
    @staticmethod
    def find_spec(name: str, *_: object) -> ModuleSpec | None:
        if name == "pandas":
            raise ModuleNotFoundError("Ridgeway's own processes do without pandas", name=name)
        return None


def without_pandas() -> None:
    """Hide pandas. We never use it here, but pyarrow and scikit-learn load it if they find it."""
    sys.meta_path.insert(0, _NoPandas())
