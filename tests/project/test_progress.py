"""The status line, as a terminal and a log receive it."""

import os
import pty
import sys
import threading
import time
from contextlib import contextmanager, suppress

import pytest

from ridgeway.cli import main
from ridgeway.runtime import progress
from ridgeway.runtime.parallel import thread_map
from ridgeway.runtime.terminal import say
from tests.support import numeric_table, quick_fit


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0.02)
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_DRAWS", 0.002)


class Screen:
    sent = ""

    def wait_for(self, text):
        deadline = time.monotonic() + 10
        while text not in self.sent:
            assert time.monotonic() < deadline, self.sent
            time.sleep(0.002)

    def lines(self):
        """Return what stays in view, where a carriage return starts writing over its line."""
        lines = []
        for line in self.sent.split("\n"):
            shown = ""
            for text in line.split("\r"):
                shown = text + shown[len(text) :]
            lines.append(shown.rstrip())
        return lines


@contextmanager
def terminal():
    screen, (ours, theirs) = Screen(), pty.openpty()

    def read():
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                screen.sent += chunk.decode(errors="replace")

    reader = threading.Thread(target=read)
    reader.start()
    with open(theirs, "w") as stream, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdout", stream)
        patch.setattr(sys, "stderr", stream)
        yield screen
    reader.join()
    os.close(ours)


def test_quick_work_shows_nothing():
    with terminal() as screen:
        list(thread_map(abs, range(9), "Quick"))
    assert screen.sent == ""


@pytest.mark.parametrize(("items", "shown"), [(1, "Slow ("), (3, "Slow, 2 of 3 (")])
def test_progress_shows_while_one_item_runs(impatient, items, shown):
    with terminal() as screen:
        list(thread_map(lambda n: n == items - 1 and screen.wait_for(shown), range(items), "Slow"))
    assert shown in screen.sent and screen.lines() == [""]


def test_printed_lines_and_errors_leave_no_trace_of_it(impatient):
    with terminal() as screen, pytest.raises(KeyError), progress.working("A long label"):
        screen.wait_for("A long label")
        say("Short")
        screen.wait_for("Short\r\n\rA long label")
        raise KeyError
    assert screen.lines() == ["Short", ""]


def test_the_short_maps_of_a_fit_add_up(impatient):
    with terminal() as screen:
        quick_fit(numeric_table(), transform={"degrees": [1, 2, 3]})
    assert "Fitting the models" in screen.sent and screen.lines() == [""]


def test_stages_and_commands_show_it(impatient, project, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.chdir(project.folder)
    with terminal() as screen:
        project.run_in_process("lasso")
        main(["predict", "data/raw/boston.csv", "-o", "out.csv", "--explain"])
    assert "\rlasso" in screen.sent and "\rridgeway predict" in screen.sent
    assert not [line for line in screen.lines() if " s)" in line]


def test_a_log_gets_none(impatient, capfd):
    list(thread_map(time.sleep, [0.03] * 4, "Slow"))
    assert capfd.readouterr() == ("", "")
