"""Ridgeway and its peers, side by side. Prints Markdown tables.

Usage: python -m benchmarks.speed [fit] [lasso] [repro] [scale] [exact]. glmnet runs if Rscript
has it. adelie runs if it is installed here, or for the Python that ADELIE_PYTHON names.
"""

import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.csv
import yaml

from benchmarks import plain_pipeline
from benchmarks.data import generate
from benchmarks.timing import Timing, heading, row, timed, with_spread
from ridgeway.numerics.candidate import Candidate
from ridgeway.numerics.solvers.lasso import lasso_path
from ridgeway.numerics.summaries.summary import Basis, summarise
from ridgeway.numerics.validation.polynomial_folds import PolynomialFolds
from ridgeway.numerics.validation.sweep import sweep
from ridgeway.settings.parse import as_text, parse_settings
from ridgeway.steps.helpers.run import Run
from ridgeway.steps.ingest import ingest_into_memory
from ridgeway.steps.lasso import sweep_lasso
from ridgeway.steps.remove_outliers import remove_outliers
from ridgeway.steps.split import split

HERE = Path(__file__).parent
# Rows, columns and degree.
SHAPES = (1_000_000, 12, 2), (20_000, 30, 2), (500, 5_000, 1)


def report(work: str, results: dict[str, tuple[list[float], float, float]]) -> None:
    """Print each side's (seconds, MiB, RMSE). Ridgeway comes first."""
    ours = median(next(iter(results.values()))[0])
    for index, (name, (seconds, mib, rmse)) in enumerate(results.items()):
        ratio = f"{median(seconds) / ours:.2f}×" if index else ""
        row("" if index else work, name, with_spread(seconds), ratio, f"{mib:,.0f}", f"{rmse:.5f}")


def saved_table(folder: Path, rows: int, columns: int, degree: int) -> Path:
    """Save a generated table with the folds that Ridgeway deals, for every side to use."""
    frame = generate(rows, columns, degree)
    given = {"data": {"path": "-", "target": "y"}, "split": {"fold_seeds": [0]}}
    settings = parse_settings(as_text(given), "the benchmark")
    run = Run(settings)
    run.table, _ = ingest_into_memory(frame, settings)
    remove_outliers(run)
    split(run)
    fold = run.split.folds[0]
    np.savez(folder / "table.npz", x=frame.drop(columns="y"), y=frame["y"], fold=fold)
    return folder / "table.npz"


def contend(command: list[str | Path]) -> tuple[list[float], float, float]:
    timing = timed(command)
    seconds, rmse = json.loads(timing.output.splitlines()[-1])
    return seconds, timing.peak_mib, rmse


def search(name: str, table: Path, degree: int, python: str = sys.executable):
    return contend([python, HERE / "contenders.py", name, table, str(degree)])


def works(*command: str) -> bool:
    return (
        bool(shutil.which(command[0]))
        and not subprocess.run(command, capture_output=True).returncode
    )


def fit(folder: Path) -> None:
    for rows, columns, degree in SHAPES:
        table = saved_table(folder, rows, columns, degree)
        results = {name: search(name, table, degree) for name in ("Ridgeway", "scikit-learn")}
        results["scikit-learn"] = min(
            results["scikit-learn"],
            search("scikit-learn, 2 jobs", table, degree),
            key=lambda own: median(own[0]),
        )
        report(f"`api.fit`, {rows:,} × {columns:,}, degree {degree}", results)


def lasso(folder: Path) -> None:
    table = saved_table(folder, 500, 5_000, 1)
    results = {name: search(f"{name}, lasso", table, 1) for name in ("Ridgeway", "scikit-learn")}
    python = os.environ.get("ADELIE_PYTHON", sys.executable)
    if works(python, "-c", "import adelie"):
        version = timed([python, "-c", "import adelie; print(adelie.__version__)"]).output
        results[f"adelie {version}"] = search("adelie", table, 1, python)
    if works("Rscript", "-e", "library(glmnet)"):
        version = timed(["Rscript", "-e", "cat(format(packageVersion('glmnet')), '\\n')"]).output
        with np.load(table) as saved:
            values = np.column_stack([saved["fold"], saved["y"], saved["x"]])[saved["fold"] >= 0]
        np.savetxt(folder / "r.csv", values, delimiter=",", header=",".join("c" * values.shape[1]))
        results[f"glmnet {version.strip()}"] = contend(
            ["Rscript", HERE / "glmnet.R", folder / "r.csv"]
        )
    report("Lasso search alone, 500 × 5,000", results)


def exact(folder: Path) -> None:
    """Print how far the sweeps' validation errors are from those of exact solutions."""
    heading("Table", "l1_ratio", "Largest gap in validation RMSE along the grid")
    for rows, columns, degree in SHAPES:
        with np.load(saved_table(folder, rows, columns, degree)) as table:
            variables, fold = np.vstack([table["x"].T, table["y"]]), table["fold"]
        summaries = [summarise(variables[:, fold == k], Basis(columns, degree)) for k in range(5)]
        for ratio in (1.0, 0.5):
            gap = gap_to_exact(PolynomialFolds([summaries], "rotating"), degree, ratio)
            row(f"{rows:,} × {columns:,}", ratio, f"{gap:.4%}")


def gap_to_exact(folds: PolynomialFolds, degree: int, ratio: float) -> float:
    def solve(problem, alphas, _):
        return lasso_path(problem, alphas, ratio, exact=True)

    swept, _ = sweep_lasso(folds, Candidate(degree), ratio, "auto")
    solved, _ = sweep(folds, Candidate(degree), ratio, swept.alphas, solve, widen=False)
    return max(
        abs(swept.score(i).rmse / solved.score(i).rmse - 1) for i in range(len(swept.alphas))
    )


def write_csv(path: Path, rows: int, columns: int) -> None:
    schema = pa.Schema.from_pandas(generate(2, columns, 2), preserve_index=False)
    with pa.csv.CSVWriter(str(path), schema) as writer:
        for part, start in enumerate(range(0, rows, 10**6)):
            frame = generate(min(10**6, rows - start), columns, 2, seed=part).round(6)
            writer.write_table(pa.Table.from_pandas(frame, schema))


def set_params(project: Path, **sections: dict) -> None:
    path = project / "params.yaml"
    params = yaml.safe_load(path.read_text()) if path.exists() else {}
    for name, values in sections.items():
        params[name] = params.get(name, {}) | values
    path.write_text(yaml.safe_dump(params))


def new_project(folder: Path, table: Path, is_plain: bool) -> Path:
    """Return a project that has not run yet. The table is already in DVC's cache on both sides."""
    project = folder / "project"
    shutil.rmtree(project, ignore_errors=True)
    project.mkdir()
    shutil.copyfile(table, project / "table.csv")
    if is_plain:
        shutil.copy(plain_pipeline.__file__, project)
        (project / "dvc.yaml").write_text(plain_pipeline.dvc_yaml())
        set_params(project, **plain_settings())
        for step in (
            "git init",
            "dvc init",
            "dvc config core.check_update false",
            "dvc add table.csv",
        ):
            timed(step.split(), project)
    else:
        timed(["ridgeway", "init", "table.csv", "--target", "y"], project)
        set_params(project, **plain_settings())
    return project


def plain_settings() -> dict[str, dict]:
    return {
        "outliers": {"z": 3.0},
        "split": {"seed": 0, "test_size": 0.3, "fold_seeds": [0]},
        "transform": {"degrees": [2], "clip": None},
        "ridge": {"alphas": {"min": 0.01, "max": 10_000, "count": 100}},
    }


def cold_and_edited(project: Path) -> tuple[Timing, Timing]:
    cold = timed(["dvc", "repro"], project)
    set_params(project, ridge={"alphas": {"min": 0.02, "max": 5_000, "count": 100}})
    return cold, timed(["dvc", "repro"], project)


def repro(folder: Path) -> None:
    for rows, columns, count in ((1_000_000, 12, 3), (500, 3, 7)):
        write_csv(folder / "table.csv", rows, columns)
        runs: dict[str, list] = {"Ridgeway": [], "plain pipeline": []}
        rmse = {}
        for _ in range(count):
            for name, own in runs.items():
                project = new_project(folder, folder / "table.csv", name != "Ridgeway")
                own.append(cold_and_edited(project))
                if name == "Ridgeway":
                    rmse[name] = json.loads((project / "metrics/select.json").read_text())[
                        "validation"
                    ]["rmse"]
                else:
                    rmse[name] = min(json.loads((project / "sweep.json").read_text())["rmse"])
        for index, work in enumerate(
            (f"Cold `dvc repro`, {rows:,} × {columns}", "After an edit to `ridge.alphas`")
        ):
            results = {
                name: (
                    [run[index].seconds for run in own],
                    own[0][index].peak_mib,
                    rmse[name],
                )
                for name, own in runs.items()
            }
            report(work, results)


def scale(folder: Path) -> None:
    heading("Rows", "Work", "Seconds", "Peak MiB")
    for rows in (1_000_000, 10_000_000):
        write_csv(folder / "table.csv", rows, 12)
        project = new_project(folder, folder / "table.csv", is_plain=False)
        commands = {
            "cold `dvc repro`": ["dvc", "repro"],
            "`ridge_sweep` alone": ["python", "-m", "stages.ridge_sweep"],
            "`select` alone": ["python", "-m", "stages.select"],
            "`ridgeway predict`": ["ridgeway", "predict", "table.csv", "-o", "out.csv"],
        }
        if rows == 1_000_000:
            peer = ["python", HERE / "plain_predict.py"]
            timed([*peer, "fit", "table.csv", "peer.joblib"], project)
            commands["pandas and scikit-learn predict"] = [
                *peer,
                "predict",
                "table.csv",
                "peer.joblib",
                "out.csv",
            ]
        for work, command in commands.items():
            timing = timed(command, project)
            row(f"{rows:,}", work, f"{timing.seconds:.2f}", f"{timing.peak_mib:,.0f}")


def main(cases: list[str]) -> None:
    libraries = ("numpy", "scipy", "scikit-learn", "pandas", "pyarrow", "dvc")
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in libraries)
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {versions}")
    if set(cases) - {"scale", "exact"}:
        heading("Work", "Side", "Seconds", "Ratio", "Peak MiB", "Validation RMSE")
    for case in (fit, lasso, repro, scale, exact):
        if case.__name__ in cases:
            with tempfile.TemporaryDirectory() as folder:
                case(Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:] or ["fit", "lasso", "repro", "scale", "exact"])
