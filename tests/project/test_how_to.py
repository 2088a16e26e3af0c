"""The commands in the how-to pages, run as they are written."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest

from ridgeway.project.commands.compare import compare_runs
from tests.project.projects import Project
from tests.support import ROOT


def follow(page, folder, heading=""):
    """Run a page's shell blocks, or those of one section, and return the output."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    if heading:
        text = text.split(f"\n## {heading}")[1].split("\n## ")[0]
    return Project(folder).run("bash", "-ec", "".join(re.findall(r"(?s)```sh\n(.*?)```", text)))


@pytest.fixture(scope="module")
def retrained(tmp_path_factory):
    """Price starts to matter in the new rows, which are many enough for a model to learn it."""
    folder, random = tmp_path_factory.mktemp("retraining"), np.random.default_rng(0)
    frame = pd.DataFrame({"price": random.uniform(1, 9, 600), "visits": random.poisson(50, 600)})
    frame["units"] = 60 + frame.visits - 4 * frame.price * (frame.index >= 200)
    frame = frame.assign(units=frame.units + random.normal(size=600)).round(2)
    frame[:200].to_csv(folder / "sales.csv", index=False)
    frame[200:].to_csv(folder / "march.csv", index=False)
    return folder, follow("how-to/retraining.md", folder)


def test_monthly_retraining(retrained):
    folder, output = retrained
    score = json.loads((folder / "score.json").read_bytes())
    assert (score["rows"], score["verdict"], score["drifted"]) == (400, "worse", [])
    assert "Against the test RMSE" in output and "Unseen rows: better." in output
    assert "price" in (folder / "model/units.sql").read_text(encoding="utf-8")
    assert Project(folder / "model").run("git", "status", "--porcelain") == ""


def test_compare_uses_only_rows_that_neither_model_trained_on(retrained, tmp_path):
    project = Project(retrained[0] / "model").copy(tmp_path / "model")

    def roles():
        return pd.read_parquet(project.folder / "data/work/split.parquet").role

    def verdict():
        return list(compare_runs(project.folder, "HEAD"))[1]

    # Without an ID, a row put on top renumbers the others, and so most change role.
    table, before = project.folder / "data/raw/sales.csv", roles()
    header, *lines = table.read_text().splitlines(keepends=True)
    table.write_text("".join([header, "5.0,50,91.234\n", *lines]))
    project.catch_up()
    is_test, was_unseen = roles() == "test", np.append(True, before == "test")
    assert 0 < (is_test & was_unseen).sum() < is_test.sum() / 2
    assert f"on {(is_test & was_unseen).sum()} rows that neither model trained on" in verdict()
    shutil.rmtree(project.folder / ".dvc/cache")
    assert "cannot tell" in verdict() and "dvc fetch" in verdict()


def test_merging_two_branches_that_both_changed_the_results(project):
    params = project.folder / "params.yaml"
    project.run("git", "checkout", "-b", "tuning")
    project.set(ridge={"alphas": [300]})
    project.catch_up()
    project.commit()
    project.run("git", "checkout", "-")
    project.set(lasso={"l1_ratios": [1.0]})
    project.catch_up()
    project.commit()
    assert "CONFLICT" in follow("ci.md", project.folder, "Two branches")
    assert "300" in params.read_text() and "0.5" not in params.read_text()
    metrics = project.metrics()
    assert metrics["select"]["alpha"] == 300 and list(metrics["lasso"]) == ["lasso"]
    assert project.repro() == [] and project.run("git", "status", "--porcelain") == ""
    assert len(project.run("git", "log", "-1", "--format=%p").split()) == 2
