"""Printing: plain lines, tables and errors. Users' text stays text."""

import io
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from ridgeway.runtime.errors import UserError
from ridgeway.runtime.progress import line_cleared

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """Return `text` with the characters that steer a terminal spelled out."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(*lines: str, file: TextIO | None = None) -> None:
    """Print each line at once."""
    with line_cleared():
        for line in lines:
            print(inert(line), file=file, flush=True)


def table_text(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return right-aligned columns under their headings."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(("  " + "  ".join(map(str.rjust, line, widths))).rstrip() for line in lines)


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    """End the process with a message, not a traceback, when the fault is not in our code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
    except UserError as error:
        sys.exit(inert(str(error)))
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(inert(f"{place}{error.strerror or error}. Put that right, then run it again."))
    except MemoryError:
        sys.exit("Out of memory. List fewer data.features, or set transform.degrees to [1].")
    except KeyboardInterrupt:
        sys.exit("Interrupted. Nothing half-written was kept.")
