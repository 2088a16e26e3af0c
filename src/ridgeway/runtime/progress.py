"""A status line for slow work. It is shown on a terminal only, and leaves nothing behind."""

import shutil
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO, TypeVar

T = TypeVar("T")

_QUIET_SECONDS = 2.0
_SECONDS_BETWEEN_DRAWS = 0.25


class _Task:
    def __init__(self, label: str, total: int | None) -> None:
        self.label, self.total, self.done = label, total, 0

    def __str__(self) -> str:
        if self.total and self.total > 1:
            return f"{self.label}, {self.done:,} of {self.total:,}"
        return f"{self.label}, {self.done:,} done" if self.done > 1 else self.label


class _Line(threading.Thread):
    """Draws the tasks in hand. It has its own thread, so one long item does not stall it."""

    def __init__(self, terminal: TextIO) -> None:
        super().__init__(daemon=True)
        self.tasks: list[_Task] = []
        self.finished = threading.Event()
        self._terminal, self._since, self._width = terminal, time.monotonic(), 0

    def run(self) -> None:
        self.finished.wait(_QUIET_SECONDS)
        while not self.finished.is_set():
            with _lock:
                shown = ": ".join(map(str, self.tasks[:1] + self.tasks[1:][-1:]))
                self.draw(shown and f"{shown} ({time.monotonic() - self._since:.0f} s)")
            self.finished.wait(_SECONDS_BETWEEN_DRAWS)

    def draw(self, text: str) -> None:
        """Write over the last text, and leave the cursor at the start of the line."""
        # A line that wrapped could not be written over.
        text = text[: shutil.get_terminal_size().columns - 1]
        if text or self._width:
            # A terminal that has gone must not end the work.
            with suppress(OSError, ValueError):
                print(f"\r{text:<{self._width}}", end="\r", file=self._terminal, flush=True)
        self._width = len(text)


_lock = threading.RLock()
_line: _Line | None = None


@contextmanager
def working(label: str, total: int | None = None) -> Iterator[_Task]:
    """Show `label` while the block runs, once it or a block around it has taken two seconds."""
    global _line
    task = _Task(label, total)
    with _lock:
        if _line is None and sys.stderr and sys.stderr.isatty():
            _line = _Line(sys.stderr)
            _line.start()
        if line := _line:
            line.tasks.append(task)
    try:
        yield task
    finally:
        if line:
            with _lock:
                line.tasks.remove(task)
                if not line.tasks:
                    line.finished.set()
                    line.draw("")
                    _line = None


def with_progress(items: Iterable[T], label: str, total: int | None) -> Iterator[T]:
    """Yield the items, counting them on the status line."""
    with working(label, total) as task:
        for item in items:
            task.done += 1
            yield item


@contextmanager
def line_cleared() -> Iterator[None]:
    """Keep the status line out of the way while the block prints."""
    with _lock:
        if _line:
            _line.draw("")
        yield
