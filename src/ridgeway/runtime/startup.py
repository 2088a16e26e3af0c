"""Saving start-up time in Ridgeway's own processes. On a small table, imports are most of it."""

import re
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path

# Arrow loads these if it finds them, and Ridgeway's own processes use none.
_UNUSED = {"pandas", "pyarrow._azurefs", "pyarrow._gcsfs", "pyarrow._hdfs", "pyarrow._s3fs"}


class _Hiding:
    @staticmethod
    def find_spec(name: str, *_: object) -> ModuleSpec | None:
        if name in _UNUSED:
            raise ModuleNotFoundError(f"Ridgeway's own processes do without {name}", name=name)
        return None


def hide_unused_modules() -> None:
    """Hide pandas and Arrow's remote file systems."""
    sys.meta_path.insert(0, _Hiding())


def prepare_stage(module: str) -> None:
    """Hide them if `module`, as given to `python -m`, is one of Ridgeway's own stages."""
    name = module.removeprefix("stages.")
    is_ours = name == "report" or Path(__file__).parents[1].joinpath(f"steps/{name}.py").is_file()
    script = Path(f"stages/{name}.py")
    # The user may have added to one of ours.
    if is_ours and script.is_file() and not re.search(b"pandas|pyarrow", script.read_bytes()):
        hide_unused_modules()
