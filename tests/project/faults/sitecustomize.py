"""Brings about a fault in one process, as Python starts it. FAULT is `kind:word in its command`."""

import os
import resource
import signal
import sys

kind, _, word = os.environ["FAULT"].partition(":")


def before_a_result_is_put_in_place(event, arguments):
    if event == "os.rename" and str(arguments[0]).endswith(".part"):
        if kind == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        with open(os.environ["FAULT_FILE"], "w") as file:
            file.write(os.environ["FAULT_TEXT"])


if word in sys.orig_argv:
    if kind == "full":
        resource.setrlimit(resource.RLIMIT_FSIZE, (40, 40))
        sys.dont_write_bytecode = True
    elif kind == "memory":
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    else:
        sys.addaudithook(before_a_result_is_put_in_place)
