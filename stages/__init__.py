"""One script for each stage of dvc.yaml. This file runs before each of them."""

import atexit
import gc
import os
import sys

# A stage is short-lived. Collecting garbage during imports and at exit is a fifth of its time.
gc.set_threshold(200_000)
atexit.register(gc.freeze)

# A queued experiment must run its own copy of the code, not the workspace's installed one.
if os.path.isdir("src/ridgeway"):
    sys.path.insert(0, os.path.abspath("src"))

try:
    import msgspec  # noqa: F401

    from ridgeway.runtime.startup import without_pandas
except ImportError:
    # Calling .venv/bin/dvc does not put that environment's Python on PATH.
    python = os.path.abspath(".venv/bin/python")
    if os.path.exists(python) and sys.prefix != os.path.abspath(".venv"):
        os.execv(python, [python, *sys.orig_argv[1:]])
    sys.exit(
        f"{sys.executable} is the `python` on PATH, and Ridgeway is not installed for it.\n"
        "Activate the environment that has Ridgeway, then run `dvc repro` again."
    )

without_pandas()
