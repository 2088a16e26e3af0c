"""One script for each stage of dvc.yaml. This file runs before each of them, and before yours."""

import atexit
import gc
import os
import sys

# A stage is short-lived. Collecting garbage during imports and at exit is a fifth of its time.
gc.set_threshold(200_000)
atexit.register(gc.freeze)

# `python -m` looks in the project first, where a numbers.py would hide the standard library's.
sys.path.sort(key=lambda folder: os.path.abspath(folder) == os.getcwd())

# A queued experiment must run its own copy of the code, not the workspace's installed one.
if os.path.isdir("src/ridgeway"):
    sys.path.insert(0, os.path.abspath("src"))

try:
    import msgspec  # noqa: F401

    from ridgeway.runtime.startup import prepare_stage
except ImportError:
    import shutil

    # Neither .venv/bin/dvc, pipx nor `uv tool` puts Ridgeway's Python on PATH. Go to the first
    # of those places that has one, unless this is it.
    for program in (".venv/bin/dvc", shutil.which("ridgeway") or ""):
        programs = os.path.dirname(os.path.realpath(program))
        if os.path.isfile(program) and os.path.exists(python := f"{programs}/python"):
            if os.path.realpath(os.path.dirname(sys.executable)) != programs:
                os.execv(python, [python, *sys.orig_argv[1:]])
            break
    sys.exit(
        f"{sys.executable} is the `python` on PATH, and Ridgeway is not installed for it.\n"
        "Activate the environment that has Ridgeway, or run `ridgeway dvc repro`."
    )

prepare_stage(sys.orig_argv[-1])
