import json
import shutil
import site
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

from ridgeway.api import fit
from ridgeway.cli import main
from ridgeway.project.commands import init
from ridgeway.project.commands.params_file import params_text
from ridgeway.project.commands.suggestion import suggest_settings
from ridgeway.settings.parse import as_text, parse_settings
from tests.project.projects import STAGES, STARTUP, Project
from tests.support import BOSTON, leaves, mixed_table, numeric_table

INIT = ("ridgeway", "init", "my houses.xlsx", "--target", "Y")


@pytest.fixture
def home(tmp_path):
    folder = tmp_path / "家 1"
    folder.mkdir()
    mixed_table(120).assign(id=range(120), blank=None).to_excel(
        folder / "my houses.xlsx", index=False
    )
    return Project(folder)


def test_from_a_workbook_to_predictions(home):
    table = home.folder / "my houses.xlsx"
    before = table.read_bytes(), table.stat().st_mtime_ns, table.stat().st_ino
    output = home.run(*INIT)
    assert "(an ID): id" in output and "(empty): blank" in output
    params = yaml.safe_load((home.folder / "params.yaml").read_text(encoding="utf-8"))
    assert params["data"]["features"] == ["area", "age", "town", "zone", "garden", "sold"]
    assert home.run("dvc", "config", "core.analytics").strip() == "false"
    tracked = home.run("git", "ls-files").splitlines()
    assert "my houses.xlsx.dvc" in tracked and "my houses.xlsx" not in tracked

    assert "src/" not in "".join(
        (home.folder / name).read_text(encoding="utf-8") for name in ("dvc.yaml", ".dvcignore")
    )

    assert home.repro() == STAGES
    assert leaves(home.metrics()) == leaves(fit(table, "Y").metrics)
    home.run("ridgeway", "predict", table, "-o", "priced.csv")
    priced = pd.read_csv(home.folder / "priced.csv")
    assert priced.prediction.corr(priced.y) > 0.98
    assert (table.read_bytes(), table.stat().st_mtime_ns, table.stat().st_ino) == before
    assert "Already there" in home.run(*INIT, fails=True)


def test_init_overwrites_nothing(home):
    (home.folder / "requirements.txt").write_text("mine")
    assert "requirements.txt" in home.run(*INIT, fails=True)
    assert sorted(path.name for path in home.folder.iterdir()) == [
        "my houses.xlsx",
        "requirements.txt",
    ]


def test_init_inside_another_repository_commits_nothing_there(home):
    home.run("git", "init")
    (home.folder / "model").mkdir()
    (home.folder / "model/.gitignore").write_text("mine")
    assert "Commit its files" in home.run(
        *INIT, "--dir", "model", "--drop", "AGE", "--categorical", "zone"
    )
    project = Project(home.folder / "model")
    assert (project.folder / ".gitignore").read_text().startswith("mine\n")
    assert not (project.folder / ".git").exists()
    assert project.repro("split") == STAGES[:3]
    assert project.metrics()["data"]["columns"] == {"features": 5, "left_out": 3}
    counts = json.loads((project.folder / "data/work/row_counts.json").read_bytes())
    assert counts["left_out_columns"] == {"age": "not listed", "id": "an ID", "blank": "empty"}


def test_thousands_of_features_are_not_listed(tmp_path):
    numeric_table(8, 1001).to_parquet(tmp_path / "t.parquet")
    assert suggest_settings(tmp_path / "t.parquet", {"target": "y"})[0].data.features == "auto"
    dropped = suggest_settings(tmp_path / "t.parquet", {"target": "y", "drop": ["x0"]})
    assert len(dropped[0].data.features) == 1000


def test_a_flag_given_twice_counts_twice(monkeypatch):
    given = {}
    monkeypatch.setattr(init, "create_project", lambda table, folder, data: given.update(data))
    for keys in (["drop", "categorical", "numeric", "missing"], ["features"]):
        flags = [part for key in keys for part in (f"--{key}", "a", "b", f"--{key}", "-9")]
        main(["init", "t.csv", "--target", "y", *flags])
        assert [given[key] for key in keys] == [["a", "b", "-9"]] * len(keys)


def test_the_split_is_written_out_with_its_question(tmp_path):
    days = pd.date_range("2024-01-01", periods=6).repeat(10)
    numeric_table(60).assign(day=days).to_csv(tmp_path / "t.csv", index=False)
    suggestion = suggest_settings(tmp_path / "t.csv", {"target": "y"})
    written = yaml.safe_load(params_text(suggestion.settings, {}))
    assert [written["split"][key] for key in ("method", "column", "folds")] == ["time", "day", 3]
    assert suggestion.question in repr(fit(tmp_path / "t.csv", "y"))
    every_key = {name: set(vars(own)) for name, own in vars(suggestion.settings).items()}
    assert {name: set(own) for name, own in written.items()} == every_key
    assert parse_settings(as_text(written), "params.yaml") == suggestion.settings


def test_a_folder_is_copied_through_its_links(tmp_path):
    for name in ("table/a", "elsewhere"):
        (tmp_path / name).mkdir(parents=True)
        numeric_table(20).to_parquet(tmp_path / name / "part.parquet")
    (tmp_path / "table/b").symlink_to(tmp_path / "elsewhere")
    init._copy(tmp_path / "table", tmp_path / "copy")
    assert sorted(path.parent.name for path in tmp_path.glob("copy/*/*.parquet")) == ["a", "b"]


def test_a_tool_install_is_told_a_command_that_works(home, tmp_path):
    """pipx and `uv tool` put `ridgeway` on PATH, but neither `dvc` nor its `python`."""
    programs = tmp_path / "bin"
    programs.mkdir()
    (programs / "ridgeway").symlink_to(Path(sys.executable).with_name("ridgeway"))
    (programs / "git").symlink_to(shutil.which("git"))
    assert "run `ridgeway dvc repro`" in home.run(*INIT, PATH=str(programs))
    assert "120 rows" in home.run("ridgeway", "dvc", "repro", "-s", "ingest", PATH=str(programs))


def test_the_users_own_modules_and_stages(project):
    project.append("numbers.py", "raise SystemExit('the wrong numbers')\n")
    project.append("helper.py", "import pandas as tables\n")
    project.append("stages/mine.py", "from helper import tables\nprint(tables.Series([4]).sum())\n")
    assert project.run("python", "-m", "stages.mine") == "4\n"
    assert "Kept 490" in project.run("python", "-m", "stages.split")


def test_a_doubt_names_the_setting_and_its_option(tmp_path):
    (tmp_path / "t.csv").write_text("d,y\n01/02/2024,1\n03/04/2024,2\n")
    with pytest.raises(SystemExit, match=r"data\.date_order is --date-order"):
        main(["init", str(tmp_path / "t.csv"), "--target", "y", "--dir", str(tmp_path / "new")])
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_ridgeway_works_and_upgrades(finished, tmp_path, origin):
    """The new environment borrows this one's libraries, but not its Ridgeway."""
    work = Project(tmp_path)
    work.run(sys.executable, "-m", "venv", "--without-pip", "env")
    python, packages = tmp_path / "env/bin/python", next(tmp_path.glob("env/lib/*/site-packages"))
    (packages / "libraries.pth").write_text(site.getsitepackages()[0])
    source = f"git+{finished.folder.as_uri()}"
    if origin == "wheel":
        finished.run(
            "python", "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path
        )
        source = next(tmp_path.glob("*.whl"))
    work.run(
        python,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
        "--no-compile",
        "--ignore-installed",
        source,
    )
    path = {
        "PATH": f"{python.parent}:{Path(sys.executable).parent}:{Path(shutil.which('git')).parent}",
        "PYTHONPATH": STARTUP,
    }

    work.run(
        "ridgeway", "init", BOSTON, "--target", "medv", "--features", "rm", "--dir", "p", **path
    )
    project = Project(tmp_path / "p")
    assert (
        f"ridgeway @ {'git+' * (origin == 'git')}file://"
        in (project.folder / "requirements.txt").read_text()
    )
    assert (project.folder / "stages/lasso.py").read_bytes() == (
        finished.folder / "stages/lasso.py"
    ).read_bytes()
    assert project.repro(**path) == STAGES

    Project(packages).append("ridgeway/runtime/limits.py", "# a new release\n")
    project.set(ridge={"alphas": [1]})
    assert "must not mix" in project.run("dvc", "repro", fails=True, **path)
    project.append("stages/split.py", "# mine\n")
    project.run("ridgeway", "upgrade", **path)
    assert (project.folder / "stages/split.py.old").read_text().endswith("# mine\n")
    assert project.repro("remove_outliers", **path) == STAGES[:2]


@pytest.mark.parametrize(
    "command", ["init", "predict", "score", "compare", "export", "check", "upgrade"]
)
def test_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert len(capsys.readouterr().out.split("\n\n")) >= 4
