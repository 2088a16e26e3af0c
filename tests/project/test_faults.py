import shutil

import pytest
import yaml

from tests.project.projects import BOSTON_PARAMS, DECLARED, STAGES, Project, outputs_of
from tests.support import BOSTON, numeric_table

EDITS = {
    "data": {"max_levels": 7},
    "outliers": {"z": 2},
    "transform": {"degrees": [1]},
    "effects": {"curves": []},
    "ridge": {"alphas": [5]},
    "select": {"rule": "one_se"},
    "lasso": {"l1_ratios": [1]},
}


def fault(kind, word):
    return {"FAULT": f"{kind}:{word}"}


def edit_during(stage):
    """Return the file to change under the stage, and its new text."""
    if sections := DECLARED[stage].get("params"):
        edited = BOSTON_PARAMS | {sections[0]: BOSTON_PARAMS[sections[0]] | EDITS[sections[0]]}
        if stage != "split":
            return "params.yaml", yaml.safe_dump(edited)
    if "${data.path}" in DECLARED[stage]["deps"]:
        return "data/raw/boston.csv", BOSTON.read_text().replace("6.575", "6.576")
    return "requirements.txt", "# edited"


@pytest.mark.parametrize(
    ("kind", "message", "under_dvc"),
    [
        ("kill", "", "ingest"),
        ("full", "Could not write", "select"),
        ("edit", "changed while {} ran", "ridge_sweep"),
    ],
)
def test_every_stage_fails_cleanly_and_recovers(finished, project, kind, message, under_dvc):
    for stage in STAGES:
        name, text = edit_during(stage)
        original = (project.folder / name).read_bytes()
        environment = fault(kind, f"stages.{stage}") | {"FAULT_FILE": name, "FAULT_TEXT": text}
        if stage == under_dvc:
            output = project.run("dvc", "repro", "-f", "-s", stage, fails=True, **environment)
            assert f"failed to reproduce '{stage}'" in output
        else:
            # As DVC would do it.
            for path in outputs_of(stage):
                (project.folder / path).unlink()
            output = project.run(*DECLARED[stage]["cmd"].split(), fails=True, **environment)
        assert message.format(stage) in output
        assert not outputs_of(stage) & set(project.outputs())
        if kind == "edit":
            (project.folder / name).write_bytes(original)
        if stage == under_dvc:
            project.repro()
            assert project.outputs().items() >= finished.outputs().items()
        # DVC may recover from its cache. Running again also clears what a kill left half-written.
        project.run_in_process(stage)
    assert project.outputs() == finished.outputs()
    assert project.run("git", "status", "--porcelain") == ""


def test_a_folder_that_cannot_be_made_is_a_message(project):
    shutil.rmtree(project.folder / "data/work")
    (project.folder / "data/work").touch()
    assert "Could not write data/work" in project.run("python", "-m", "stages.ingest", fails=True)


@pytest.mark.parametrize("kind", ["kill", "full"])
@pytest.mark.parametrize(
    "command",
    [
        ["predict", "data/raw/boston.csv", "-o", "out.csv"],
        ["predict", "data/raw/boston.csv", "-o", "out.parquet"],
        ["export", "--to", "spreadsheet", "-o", "out.xlsx"],
    ],
    ids=lambda command: command[-1],
)
def test_commands_keep_the_old_output(project, kind, command):
    output = project.folder / command[-1]
    output.write_text("old")
    message = project.run("ridgeway", *command, fails=True, **fault(kind, command[0]))
    assert output.read_text() == "old" and (kind == "kill" or "Could not write" in message)
    project.run("ridgeway", *command)
    assert output.stat().st_size > 1000 and not list(project.folder.glob(".*.part"))


def test_no_command_writes_over_the_projects_table(project):
    message = project.run(
        "ridgeway", "export", "--to", "sql", "-o", "data/raw/boston.csv", fails=True
    )
    assert "would change the input" in message


@pytest.mark.parametrize("kind", ["kill", "full"])
def test_init_can_be_run_again_after_a_fault(tmp_path, kind):
    shutil.copy(BOSTON, tmp_path / "t.csv")
    project, command = Project(tmp_path), ["ridgeway", "init", "t.csv", "--target", "medv"]
    project.run(*command, fails=True, **fault(kind, "init"))
    assert not (tmp_path / "dvc.yaml").exists()
    project.run(*command)
    assert (tmp_path / "t.csv").read_bytes() == BOSTON.read_bytes()
    assert project.run("git", "status", "--porcelain") == ""


def test_the_typical_mistake_is_refused_by_ingest_under_a_memory_cap(project):
    frame = numeric_table(2000, 200)
    frame.to_csv(project.folder / "wide.csv", index=False)
    project.set(
        data={"path": "wide.csv", "target": "y", "features": list(frame)[:-1]},
        transform={"degrees": [4]},
    )
    message = project.run("dvc", "repro", fails=True, **fault("memory", "stages.ingest"))
    assert "lower transform.degrees" in message and "reproduce 'ingest'" in message


def test_other_libraries_than_the_pinned_ones_are_refused(project):
    pins = project.folder / "requirements.txt"
    right = pins.read_text()
    pins.write_text(right.replace("\nnumpy==", "\nnumpy==0."))
    assert "ridgeway upgrade" in project.run("dvc", "repro", fails=True)
    project.run("ridgeway", "upgrade")
    assert pins.read_text() == right


def test_params_that_dvc_mishandles_are_named(project):
    project.set(ridge={"alphas": [1.2345678901234567e-05]})
    assert "Write it as 1.23456789e-05" in project.run("python", "-m", "stages.ridge_sweep")
    (project.folder / "params.yaml").write_text(yaml.safe_dump({"data": BOSTON_PARAMS["data"]}))
    assert "`ridge: {}`" in project.run("python", "-m", "stages.ridge_sweep", fails=True)


def test_a_python_without_ridgeway_is_a_message(project):
    assert "Activate the environment" in project.run(
        "python", "-S", "-m", "stages.ingest", fails=True, PYTHONPATH=""
    )
