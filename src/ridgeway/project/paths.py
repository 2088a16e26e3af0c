"""Where each file lives, relative to the project. dvc.yaml names the same paths."""

from pathlib import Path

PARAMS = Path("params.yaml")
PIPELINE = Path("dvc.yaml")
LOCK = Path("dvc.lock")
REQUIREMENTS = Path("requirements.txt")
# Present only in Ridgeway's own checkout.
SOURCE = Path("src/ridgeway")
REPORT_SOURCE = Path("src/ridgeway-report")

WORK = Path("data/work")
TABLE = WORK / "table.parquet"
OUTLIERS = WORK / "outliers.parquet"
SPLIT = WORK / "split.parquet"
ROW_COUNTS = WORK / "row_counts.json"
SCALER = WORK / "scaler.json"
SAMPLE = WORK / "sample.npz"
DATA_FINDINGS = WORK / "data_findings.json"
EFFECTS = WORK / "effects.json"
FINAL_SUMMARY = WORK / "final_summary.npz"
SUMMARIES = WORK / "summaries.npz"
RIDGE_SWEEPS = WORK / "ridge_sweeps.json"
RIDGE_VALIDATION = WORK / "ridge_validation.json"
RIDGE_TEST = WORK / "ridge_test.json"
LASSO = WORK / "lasso.json"

RESULTS = Path("data/results")
MODELS = RESULTS / "models"
PLOTS = RESULTS / "plots"
FINDINGS = RESULTS / "findings.json"
REPORT = RESULTS / "report.html"

METRICS = Path("metrics")
OUTPUT_FOLDERS = WORK, RESULTS, METRICS


def model(name: str) -> Path:
    """Return the file of a model, such as `ridge` or `best`."""
    return MODELS / f"{name}.json"


def metrics(name: str) -> Path:
    """Return a file in metrics/, such as that of `summary`."""
    return METRICS / f"{name}.json"


def find_root() -> Path | None:
    """Return the project that the working directory is in, if any."""
    here = Path.cwd()
    for depth, folder in enumerate((here, *here.parents)):
        if (folder / PIPELINE).is_file() and (folder / PARAMS).is_file():
            return Path(*[".."] * depth)
    return None
