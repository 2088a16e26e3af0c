import json
import re
import shutil
import time

import pandas as pd
import pytest
import yaml

from ridgeway.api import fit, load_model
from ridgeway.runtime.records import to_json
from tests.project.projects import BOSTON_PARAMS, STAGES, Project
from tests.support import BOSTON, ROOT, leaves, mixed_table

AFTER_RIDGE = ["ridge_sweep", "select", "test_eval", "choose_model", "final_fit", "report"]


def assert_agrees_with_the_api(project, table):
    sections = yaml.safe_load((project.folder / "params.yaml").read_text())
    result = fit(table, sections["data"]["target"], **sections)
    assert leaves(project.metrics()) == leaves(result.metrics)
    stored = load_model(project.folder / "data/results/models/best.json")
    assert to_json(stored) == to_json(result.models["best"])
    assert pd.read_parquet(project.folder / "data/work/split.parquet").role.tolist() == list(
        result.roles
    )


def test_the_stages_and_the_api_agree(finished):
    assert_agrees_with_the_api(finished, BOSTON)
    split = pd.read_parquet(finished.folder / "data/work/split.parquet")
    assert list(split) == ["row", "role", "fold_0", "fold_1", "fold_2", "block"]
    outliers = pd.read_parquet(finished.folder / "data/work/outliers.parquet")
    assert outliers.row.tolist() == split.row[split.role == "outlier"].tolist()
    assert (outliers.z.abs() > 3).all() and set(outliers.column) <= {
        "rm",
        "ptratio",
        "lstat",
        "medv",
    }


def test_they_agree_on_every_kind_of_column(project):
    table = project.folder / "data/raw/売上 1.xlsx"
    mixed_table().assign(w=lambda frame: frame.index % 3).to_excel(table, index=False)
    project.set(
        data={
            "path": "data/raw/売上 1.xlsx",
            "target": "y",
            "features": "auto",
            "categorical": ["zone"],
            "weight": "w",
            "unpenalized": ["town"],
        },
        split={"method": "time", "column": "sold", "folds": None},
        transform={"degrees": [1, 2], "target": "log"},
        lasso={"l1_ratios": [0.3, 0.7]},
    )
    project.repro()
    assert_agrees_with_the_api(project, table)
    message = project.run("ridgeway", "export", "--to", "sql", "--model", "lasso", fails=True)
    assert "lasso.l1_ratios does not ask" in message


def test_a_fresh_clone_diffs_an_edit_and_reruns_only_what_it_must(finished, tmp_path):
    clone = finished.clone(tmp_path / "新しい clone", "--depth=1", "--config", "core.autocrlf=true")
    assert "Nothing changed" in clone.run("ridgeway", "compare")
    output = clone.run("dvc", "repro")
    for part in ("Kept 490 of 506", "rm lstat", "validation R²", "alpha 10", "linear", "Zeroed"):
        assert part in output
    assert clone.run("git", "status", "--porcelain") == ""
    assert clone.repro() == [] and "up to date" in clone.run("dvc", "status")
    clone.set(ridge={"alphas": [30, 300]})
    assert clone.repro() == AFTER_RIDGE
    assert "ridge.alphas" in clone.run("dvc", "params", "diff")
    diff = json.loads(clone.run("dvc", "metrics", "diff", "--json"))
    assert diff["metrics/summary.json"]["ridge.alpha"] == {"old": 10, "new": 30, "diff": 20}
    table = clone.run("dvc", "metrics", "diff")
    assert "ridge.r2" in table and len(table.splitlines()) <= 20
    assert max(map(len, clone.run("dvc", "metrics", "show").splitlines())) <= 400
    clone.set(ridge={"alphas": [0, 0.1, 1, 10, 100]})
    # The run-cache gives back the files in metrics/ too, however dvc.yaml declares them.
    assert clone.repro() == [] and clone.run("git", "diff", "--stat", "metrics") == ""
    assert "no revision 'HEAD~1'" in clone.run("ridgeway", "compare", "HEAD~1", fails=True)


def test_a_code_edit_reruns_everything_to_the_same_bytes(project):
    before = project.outputs()
    project.append("src/ridgeway/runtime/limits.py", "# an edit\n")
    assert project.repro() == STAGES
    assert project.outputs() == before


def test_test_rows_change_neither_the_scaler_nor_any_model(project):
    before = project.outputs()
    table = pd.read_csv(BOSTON)
    is_test = pd.read_parquet(project.folder / "data/work/split.parquet").role == "test"
    table.loc[is_test, ["rm", "lstat", "medv"]] *= 7
    table.to_csv(project.folder / "data/raw/boston.csv", index=False)
    assert "select" not in project.repro()
    changed = {name for name, content in project.outputs().items() if content != before[name]}
    assert "metrics/test.json" in changed
    assert not [name for name in changed if "models" in name or "scaler" in name]


def test_a_zip_download_runs(finished, tmp_path):
    finished.run("git", "archive", "--output", tmp_path / "code.zip", "HEAD")
    shutil.unpack_archive(tmp_path / "code.zip", tmp_path / "code")
    unpacked = Project(tmp_path / "code")
    assert "reproduced" in unpacked.run("ridgeway", "check")
    unpacked.run("make", ".git")
    assert unpacked.repro() == STAGES and unpacked.outputs() == finished.outputs()


def test_push_and_pull_through_a_local_remote(project, tmp_path):
    project.run("dvc", "remote", "add", "--default", "shelf", tmp_path / "remote")
    project.run("dvc", "push")
    project.commit()
    clone = project.clone(tmp_path / "clone")
    clone.run("dvc", "pull")
    assert clone.repro() == [] and clone.outputs() == project.outputs()


def test_a_queued_experiment_runs_its_own_code_and_params(project):
    path = project.folder / "src/ridgeway/steps/helpers/metrics.py"
    code = path.read_text(encoding="utf-8")
    path.write_text(code.replace('"findings": findings,', '"findings": 4242,'), encoding="utf-8")
    project.run(
        "dvc",
        "exp",
        "run",
        "--queue",
        "-n",
        "queued",
        "-S",
        "ridge.alphas=[3,1e-3]",
        "-S",
        "outliers.z=null",
    )
    path.write_text(code, encoding="utf-8")
    project.run("dvc", "exp", "run", "--run-all")
    for _ in range(100):  # The queue's worker outlives the command by a moment.
        if "0 active, 0 idle" in project.run("dvc", "queue", "status"):
            break
        time.sleep(0.5)
    commit = project.run(
        "git", "for-each-ref", "--format=%(objectname)", "refs/exps/*/*/queued"
    ).strip()
    assert json.loads(project.run("git", "show", f"{commit}:metrics/best.json"))["findings"] == 4242
    project.run("dvc", "exp", "run", "-S", "ridge.alphas=[3,1e-3]")
    assert project.metrics()["select"]["alpha"] == 3


def test_plots_draw_the_effects_and_have_a_log_axis_for_alpha(project):
    shown = json.loads(project.run("dvc", "plots", "show", "--json"))
    plots = {name: own[0]["content"] for name, own in shown["data"].items() if own}
    effects = plots.pop("data/results/plots/effects.json")["data"]["values"]
    assert {record["column"] for record in effects} == {"rm", "ptratio", "lstat"}
    assert len(plots) == 4 and "errors" not in shown
    for plot in plots.values():
        assert plot["encoding"]["x"] == {
            "field": "alpha",
            "type": "quantitative",
            "scale": {"type": "log"},
        }
        assert len(plot["data"]["values"]) >= 5


def test_check_catches_stale_metrics_and_changes_nothing(project):
    path = project.folder / "metrics/test.json"
    right = path.read_text()
    path.write_text(right.replace('"r2": 0.8', '"r2": 0.9', 1))
    project.commit()
    path.write_text(right)
    before = project.outputs()
    assert "test.json (as committed): linear.r2 is 0.9" in project.run(
        "ridgeway", "check", fails=True
    )
    assert project.outputs() == before


def test_compare(project):
    assert "Nothing changed" in project.run("ridgeway", "compare")
    project.append("data/raw/boston.csv", "\n")
    assert "boston.csv changed" in project.run("ridgeway", "compare", fails=True)
    project.run("git", "checkout", "data/raw")
    project.set(data={"features": ["ptratio"]})
    assert "Run `dvc repro` first" in project.run("ridgeway", "compare", fails=True)
    project.repro()
    lines = project.run("ridgeway", "compare").splitlines()
    assert lines[1].startswith("Validation: worse.") and "on the same rows" in lines[1]
    assert '  data.features: ["rm","ptratio","lstat"] -> ["ptratio"]' in lines
    project.commit()
    project.run("git", "checkout", "HEAD~1", "--", ".")
    assert "Validation: better." in project.run("ridgeway", "compare")
    project.set(split={"seed": 1})
    project.repro()
    assert project.run("ridgeway", "compare").count("cannot tell. RMSE") == 2
    assert "not on the same rows" in project.run("ridgeway", "compare")


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_declares_all_that_it_reads(finished, tmp_path, name):
    """It must run with nothing but its dependencies, and use no section that DVC does not track."""
    declared = yaml.safe_load((ROOT / "dvc.yaml").read_text(encoding="utf-8"))["stages"][name]
    files = ROOT / f"stages/{name}.py", ROOT / f"src/ridgeway/steps/{name}.py"
    script = "".join(file.read_text(encoding="utf-8") for file in files if file.exists())
    assert set(re.findall(r"run\.settings\.(\w+)", script)) == set(declared.get("params", []))
    for path in ["dvc.yaml", "params.yaml", "stages/__init__.py", *declared["deps"]]:
        path = path.replace("${data.path}", BOSTON_PARAMS["data"]["path"])
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).symlink_to(finished.folder / path)
    alone = Project(tmp_path)
    alone.run(*declared["cmd"].split())
    assert alone.outputs().items() <= finished.outputs().items()
    assert set(declared["outs"]) <= set(alone.outputs())
