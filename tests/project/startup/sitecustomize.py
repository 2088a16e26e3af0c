"""Runs first in each Python that a test starts. FAULT is `kind:word in the process's command`."""

import atexit
import gc
import os
import resource
import signal
import sys

# Collecting garbage is a fifth of a short DVC command's time.
gc.set_threshold(200_000)
atexit.register(gc.freeze)

kind, _, word = os.environ.get("FAULT", "").partition(":")


def before_a_result_is_put_in_place(event, arguments):
    if event == "os.rename" and str(arguments[0]).endswith(".part"):
        if kind == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        with open(os.environ["FAULT_FILE"], "w") as file:
            file.write(os.environ["FAULT_TEXT"])


if kind and word in sys.orig_argv:
    if kind == "full":
        resource.setrlimit(resource.RLIMIT_FSIZE, (40, 40))
        sys.dont_write_bytecode = True
    elif kind == "memory":
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    else:
        sys.addaudithook(before_a_result_is_put_in_place)
