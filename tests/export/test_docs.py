"""The examples in the pages on Python and SQL, run as they are written."""

import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from ridgeway.api import save_model
from ridgeway.project import paths
from tests.model.built import NEW, built
from tests.project.projects import Project
from tests.support import BOSTON, ROOT


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return "".join(re.findall(rf"(?s)```{language}\n(.*?)```", text))


def test_the_python_reference(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data/raw").mkdir(parents=True)
    shutil.copy(BOSTON, "data/raw")
    exec(blocks("python.md", "python"), names := {})
    assert "lstat" in names["model"].importance().index[:3]
    assert "lstat" in names["search"].best_estimator_.model_.importance().index[:3]


def test_the_view_predicts(tmp_path):
    save_model(built("log"), tmp_path / paths.model("final"))
    Project(tmp_path).run("bash", "-ec", blocks("how-to/sql.md", "sh"))
    with closing(sqlite3.connect(":memory:")) as database:
        NEW.to_sql("houses", database, index=False)
        database.executescript((tmp_path / "view.sql").read_text(encoding="utf-8"))
        found = [value for (value,) in database.execute("SELECT prediction FROM priced")]
    assert found == pytest.approx(built("log").predict(NEW))
