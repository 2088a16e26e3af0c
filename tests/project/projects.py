"""Real git and DVC projects to test in."""

import json
import os
import runpy
import shutil
import subprocess
import sys
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.support import ROOT

DECLARED = yaml.safe_load((ROOT / "dvc.yaml").read_text(encoding="utf-8"))["stages"]
STAGES = list(DECLARED)
STARTUP = str(Path(__file__).with_name("startup"))
ENVIRONMENT = {
    "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
    "GIT_CONFIG_GLOBAL": os.devnull,
    "PYTHONPATH": os.pathsep.join([STARTUP, str(ROOT / "src")]),
    "PYTHONDONTWRITEBYTECODE": "",
    **{f"GIT_{who}_NAME": "Ridgeway tests" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "tests@example.invalid" for who in ("AUTHOR", "COMMITTER")},
}


@dataclass
class Project:
    folder: Path

    def run(self, *command, fails=False, **environment):
        """Return the output, having checked the exit code and that there is no traceback."""
        done = subprocess.run(
            [str(part) for part in command],
            cwd=self.folder,
            env=os.environ | ENVIRONMENT | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=240,
        )
        assert bool(done.returncode) == fails and "Traceback" not in done.stdout, done.stdout
        return done.stdout

    def repro(self, *options, **environment):
        """Return the stages that ran."""
        output = self.run("dvc", "repro", *options, **environment)
        return [stage for stage in STAGES if f"Running stage '{stage}'" in output]

    def run_in_process(self, *stages):
        """Run these stages' scripts, or all: ten times quicker, where DVC is not the point."""
        with chdir(self.folder):
            for stage in stages or STAGES:
                runpy.run_path(f"stages/{stage}.py")

    def catch_up(self):
        """Leave the project as `dvc repro` would, but for the run-cache, in a third of the time."""
        self.run_in_process()
        self.run("dvc", "commit", "--force")

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--message", "A run")

    def copy(self, destination):
        shutil.copytree(self.folder, destination, symlinks=True)
        return Project(destination)

    def clone(self, destination, *options):
        self.run("git", "clone", *options, self.folder.as_uri(), destination)
        return Project(destination)

    def set(self, **sections):
        path = self.folder / "params.yaml"
        params = yaml.safe_load(path.read_text(encoding="utf-8"))
        merged = {name: params.get(name, {}) | sections.get(name, {}) for name in params | sections}
        path.write_text(yaml.safe_dump(merged))

    def append(self, name, text):
        with (self.folder / name).open("a", encoding="utf-8") as file:
            file.write(text)

    def metrics(self):
        return {
            path.stem: json.loads(path.read_bytes()) for path in self.folder.glob("metrics/*.json")
        }

    def outputs(self):
        folders = ("metrics", "data/work", "data/results")
        files = (
            path for name in folders for path in (self.folder / name).rglob("*") if path.is_file()
        )
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in files}


def outputs_of(stage):
    """Return every file that dvc.yaml says a stage makes."""
    entries = [own for key in ("outs", "metrics", "plots") for own in DECLARED[stage].get(key, [])]
    return {own if isinstance(own, str) else next(iter(own)) for own in entries}


def copy_of_checkout(folder):
    """Return a git repository with the checkout's code, and params that no user has edited."""
    for name in ("src", "stages", "plots", "data/raw"):
        shutil.copytree(ROOT / name, folder / name, symlinks=True)
    (folder / ".dvc").mkdir()
    names = "dvc.yaml requirements.txt pyproject.toml README.md Makefile .dvcignore .gitignore"
    for name in [*names.split(), ".gitattributes", ".dvc/config", ".dvc/.gitignore"]:
        shutil.copy(ROOT / name, folder / name)
    (folder / "params.yaml").write_text(yaml.safe_dump(BOSTON_PARAMS))
    project = Project(folder)
    project.run("git", "init")
    return project


BOSTON_PARAMS = {
    "data": {
        "path": "data/raw/boston.csv",
        "target": "medv",
        "features": ["rm", "ptratio", "lstat"],
    },
    "outliers": {"z": 3.0},
    "split": {"seed": 0},
    "transform": {"degrees": [2], "clip": 0.0},
    "effects": {"curves": "auto"},
    "ridge": {"alphas": [0, 0.1, 1, 10, 100]},
    "select": {"rule": "best"},
    "lasso": {"l1_ratios": [1.0, 0.5]},
}
