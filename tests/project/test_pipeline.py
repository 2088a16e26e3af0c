import json
import re
import shutil
import time

import pandas as pd
import pytest
import yaml

from ridgeway.api import fit, save_model
from ridgeway.project.storage.stored_run import StoredRun
from tests.project.projects import BOSTON_PARAMS, DECLARED, STAGES, Project, outputs_of
from tests.support import BOSTON, leaves, mixed_table

AFTER_RIDGE = ["ridge_sweep", "select", "test_eval", "choose_model", "report"]


def assert_agrees_with_the_api(project, table):
    sections = yaml.safe_load((project.folder / "params.yaml").read_text())
    result = fit(table, sections["data"]["target"], **sections)
    assert leaves(project.metrics()) == leaves(result.metrics)
    for name, model in result.models.items():
        save_model(model, saved := project.folder.parent / f"{name}.json")
        assert saved.read_bytes() == project.outputs()[f"data/results/models/{name}.json"], name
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
    project.run_in_process()
    assert_agrees_with_the_api(project, table)
    message = project.run("ridgeway", "export", "--to", "sql", "--model", "lasso", fails=True)
    assert "lasso.l1_ratios does not ask" in message


@pytest.fixture(scope="module")
def with_effects(finished, tmp_path_factory):
    project = finished.copy(tmp_path_factory.mktemp("effects") / "project")
    project.set(transform={"degrees": "auto", "target": "auto"}, split={"fold_seeds": [0]})
    project.catch_up()
    return project


def test_with_effects_they_agree_and_an_alpha_edit_repeats_no_search(with_effects):
    assert with_effects.metrics()["best"]["shape"] in ("curves", "interactions")
    assert_agrees_with_the_api(with_effects, BOSTON)
    with_effects.set(ridge={"alphas": [0.3, 3]})
    assert with_effects.repro() == AFTER_RIDGE
    assert_agrees_with_the_api(with_effects, BOSTON)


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


def test_an_edit_to_the_reports_code_reruns_only_the_report(project):
    project.append("src/ridgeway/report/templates/style.css", "/* an edit */")
    assert project.repro() == ["report"]
    assert b"/* an edit */" in project.outputs()["data/results/report.html"]


def test_test_rows_change_neither_the_scaler_nor_any_model(project):
    before = project.outputs()
    table = pd.read_csv(BOSTON)
    is_test = pd.read_parquet(project.folder / "data/work/split.parquet").role == "test"
    table.loc[is_test, ["rm", "lstat", "medv"]] *= 7
    table.to_csv(project.folder / "data/raw/boston.csv", index=False)
    assert "select" not in project.repro()
    changed = {name for name, content in project.outputs().items() if content != before[name]}
    assert "metrics/test.json" in changed
    # Only the final model is meant to learn from them.
    learned = {name for name in changed if re.search("models|scaler|work/effects", name)}
    assert learned == {"data/results/models/final.json"}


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
    project.catch_up()
    lines = project.run("ridgeway", "compare").splitlines()
    assert lines[1].startswith("Validation: worse.") and "on the same rows" in lines[1]
    assert '  data.features: ["rm","ptratio","lstat"] -> ["ptratio"]' in lines
    project.commit()
    project.run("git", "checkout", "HEAD~1", "--", ".")
    assert "Validation: better." in project.run("ridgeway", "compare")
    project.set(split={"seed": 1})
    project.catch_up()
    assert project.run("ridgeway", "compare").count("cannot tell. RMSE") == 2
    assert "not on the same rows" in project.run("ridgeway", "compare")


def test_a_stage_loads_only_what_it_needs(project):
    unwanted = "pandas", "scipy", "sklearn", "ridgeway.search", "ridgeway.export"
    for stage in STAGES:
        output = project.run("python", "-X", "importtime", "-m", f"stages.{stage}")
        # A module that was found shows its parts. The search for a hidden pandas shows only itself.
        loaded = {name.rpartition(".")[0] for name in re.findall(r"(?m)\| +(\S+)$", output)}
        assert "numpy" in loaded and not loaded.intersection(unwanted), stage
        assert ("ridgeway.model.terms" in loaded) == (stage not in STAGES[:2]), stage


@pytest.mark.parametrize("degrees", [[2], "auto"])
def test_each_stage_declares_all_that_it_reads(project, tmp_path, monkeypatch, degrees):
    """It must run with nothing but its dependencies, and use just the sections that DVC tracks."""
    project.set(transform={"degrees": degrees}, split={"fold_seeds": [0]})
    project.run_in_process()
    expected, used = project.outputs(), set()

    class Watched:
        def __init__(self, settings):
            self._settings = settings

        def __getattr__(self, section):
            used.add(section)
            return getattr(self._settings, section)

    monkeypatch.setattr("ridgeway.project.stage.StoredRun", lambda own: StoredRun(Watched(own)))
    for name, declared in DECLARED.items():
        alone = Project(tmp_path / name)
        for path in ["dvc.yaml", "params.yaml", *declared["deps"]]:
            path = path.replace("${data.path}", BOSTON_PARAMS["data"]["path"])
            (alone.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (alone.folder / path).symlink_to(project.folder / path)
        used.clear()
        alone.run_in_process(name)
        # These only let ingest refuse a hopeless job early. They shape nothing that it writes.
        if name == "ingest":
            used.difference_update({"transform", "split"})
        assert used == set(declared.get("params", [])), name
        assert alone.outputs().items() <= expected.items(), name
        assert set(alone.outputs()) - set(declared["deps"]) == outputs_of(name)
