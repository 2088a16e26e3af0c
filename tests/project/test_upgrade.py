import os
import shutil
import subprocess

import pytest
import yaml

from ridgeway.project.commands import template
from ridgeway.project.commands.upgrade import upgrade_project
from ridgeway.project.commands.upgrade_params import upgraded_params
from ridgeway.project.commands.upgrade_pipeline import merged_pipeline
from ridgeway.project.paths import PIPELINE
from ridgeway.runtime.errors import UserError
from tests.project.projects import STAGES, STARTUP, Project
from tests.support import BOSTON, ROOT, numeric_table

FIRST_RELEASE = "ac51326"
SHIPPED = template.pipeline_files()[PIPELINE]
OWN_STAGE = """
  # For the finance team.
  mine:
    cmd: python -m stages.mine  # needs pandas
    deps: [stages/mine.py, data/work/split.parquet]
    outs: [data/results/mine.txt]
"""
OWN_SCRIPT = """\
import pandas as pd
open("data/results/mine.txt", "w").write(str(len(pd.read_parquet("data/work/split.parquet"))))
"""


def test_a_project_of_the_first_release_keeps_its_results_and_its_own_stage(tmp_path):
    archive = ["git", "-C", ROOT, "archive", "--output", tmp_path / "old.tar", FIRST_RELEASE, "--"]
    if subprocess.run(archive, capture_output=True).returncode:
        pytest.skip("this copy lacks the history of 0.1.0")
    shutil.unpack_archive(tmp_path / "old.tar", tmp_path / "old", filter="data")
    old = {"PYTHONPATH": os.pathsep.join([STARTUP, str(tmp_path / "old/src")])}
    features = ("--features", "rm", "lstat", "crim")
    Project(tmp_path).run(
        "ridgeway", "init", BOSTON, "--target", "medv", *features, "--dir", "p", **old
    )
    project = Project(tmp_path / "p")
    params, pipeline = project.folder / "params.yaml", project.folder / "dvc.yaml"
    params.write_text(
        params.read_text()
        .replace("degrees: [1, 2, 3]", "degrees: auto  # let it choose")
        .replace("  method: stable\n", "")
    )
    pipeline.write_text(pipeline.read_text().replace("\nplots:\n", f"{OWN_STAGE}\nplots:\n"))
    project.repro("report", **old)
    project.append("stages/mine.py", OWN_SCRIPT)
    project.commit()
    before, comments = (
        project.metrics(),
        [own for own in params.read_text().splitlines() if "# " in own],
    )

    assert "ridgeway upgrade" in project.run("dvc", "repro", "-f", fails=True)
    assert "set transform.degrees and transform.target to auto" in project.run(
        "ridgeway", "upgrade"
    )
    assert OWN_STAGE in pipeline.read_text() and not list(project.folder.glob("stages/*.old"))
    assert all(own[own.index("#") :] in params.read_text() for own in comments)
    assert "Already up to date" in project.run("ridgeway", "upgrade")
    assert project.repro() == STAGES
    assert (project.folder / "data/results/mine.txt").read_text() == "506"
    after = project.metrics()
    assert after["data"]["rows"] == before["data"]["rows"]
    for key in ("family", "degree", "alpha"):
        assert after["best"][key] == before["best"][key]
    assert after["best"]["test"]["rmse"] == pytest.approx(before["best"]["test"]["rmse"])
    assert "Test: cannot tell" in project.run("ridgeway", "compare")


@pytest.mark.parametrize(
    "sections",
    [
        "outliers: {}\nsplit: {seed: 4, }  # mine\ntransform:\n",
        "outliers:\n    scope: train\nsplit:\n    seed: 4  # mine\n    column:\ntransform: null",
        "outliers: {z: null}\r\nsplit:\r\n  fold_seeds: auto  # mine\r\n  seed: 4\r\n",
    ],
)
def test_the_old_defaults_are_written_out_in_any_layout(tmp_path, sections):
    numeric_table(2_001, 15).to_parquet(tmp_path / "t.parquet")
    text = f"# 価格\ndata: {{path: t.parquet, target: y}}\n{sections}"
    (tmp_path / "params.yaml").write_bytes(text.encode())
    upgraded = upgraded_params(tmp_path)[0].decode()
    params = yaml.safe_load(upgraded)
    assert params["outliers"] == {"z": None, "scope": "train"}
    # 15 inputs make 135 terms at degree 2, and 815 at degree 3.
    assert params["transform"] == {"degrees": [1, 2], "clip": 0.005, "target": "identity"}
    assert params["split"].items() >= {"method": "stable", "seed": 4}.items()
    assert params["split"]["fold_seeds"] == [0] and params["effects"]["curves"] == "auto"
    assert upgraded.startswith("# 価格\n") and "# mine" in upgraded


def test_what_the_user_added_to_the_pipeline_stays():
    own = f"""\
vars: [mine.yaml]  # shared
stages:
  ingest:
    # Slow on Mondays.
    cmd: python -m stages.ingest
    desc: "step #1"
    deps: [stages/ingest.py, notes.txt, data/work/gone.json, data/results/mine.txt]  # see notes
    outs:
      - data/work/table.parquet: {{push: false}}
{OWN_STAGE}
plots:
  - mine.csv  # drawn monthly
"""
    text = merged_pipeline(own.encode(), SHIPPED).decode()
    merged, shipped = yaml.safe_load(text), yaml.safe_load(SHIPPED)
    assert OWN_STAGE in text and text.startswith("vars: [mine.yaml]  # shared\n")
    assert all(f"# {own}\n" in text for own in ("Slow on Mondays.", "see notes", "drawn monthly"))
    assert merged["plots"] == [*shipped["plots"], "mine.csv"]
    ingest = shipped["stages"].pop("ingest")
    assert merged["stages"]["ingest"] == ingest | {
        "desc": "step #1",
        "deps": [*ingest["deps"], "notes.txt", "data/results/mine.txt"],
        "outs": [{"data/work/table.parquet": {"push": False}}],
    }
    assert list(merged["stages"]) == [*STAGES, "mine"]
    assert merged["stages"].items() >= shipped["stages"].items()
    assert merged_pipeline(text.encode(), SHIPPED).decode() == text


def test_a_stage_with_one_of_our_names_stops_the_upgrade_before_any_change(tmp_path):
    files = {"dvc.yaml": "stages:\n  report: {cmd: make}\n", "params.yaml": "effects: {}\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(UserError, match="a stage 'report' of your own"):
        upgrade_project(tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files
