"""Saving start-up time in Ridgeway's own processes. On a small table, imports are most of it."""

import sys
from importlib.machinery import ModuleSpec
from pathlib import Path


class _NoPandas:
    @staticmethod
    def find_spec(name: str, *_: object) -> ModuleSpec | None:
        if name == "pandas":
            raise ModuleNotFoundError("Ridgeway's own processes do without pandas", name=name)
        return None


def without_pandas() -> None:
    """Hide pandas. We never use it here, but pyarrow and scikit-learn load it if they find it."""
    sys.meta_path.insert(0, _NoPandas())


def prepare_stage(module: str) -> None:
    """Hide pandas if `module`, as given to `python -m`, is one of Ridgeway's own stages."""
    name = module.removeprefix("stages.")
    is_ours = name == "report" or Path(__file__).parents[1].joinpath(f"steps/{name}.py").is_file()
    script = Path(f"stages/{name}.py")
    # The user may have added to one of ours.
    if is_ours and script.is_file() and b"pandas" not in script.read_bytes():
        without_pandas()
