"""`ridgeway score`: how a model does on fresh rows, and which columns have drifted."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ridgeway.model.fitted import Model
from ridgeway.model.scoring import score_table
from ridgeway.project.storage import store
from ridgeway.runtime.errors import UserError, counted, listed, quoted
from ridgeway.runtime.terminal import say
from ridgeway.settings.data import Reading
from ridgeway.steps.helpers.metrics import rounded


def report_score(
    model: Model, table: Path, reading: Reading, output: Path | None, fail_on_worse: bool
) -> None:
    """Print the scores, write them if asked to, and then fail if they are worse and must not be."""
    if output and output.suffix.lower() != ".json":
        raise UserError(f"{output} is not a name for that format.\nEnd it in .json.")
    score = score_table(model, table, reading)
    say(*_lines(score, model.target))
    if output:
        store.write(output, rounded(score))
        say(f"Wrote {output}.")
    if fail_on_worse and "verdict" not in score:
        raise UserError(
            f"{table} has no values of {quoted(model.target)}, so there is no verdict to go by.\n"
            "Add that column, or leave out --fail-on-worse."
        )
    if fail_on_worse and score["verdict"] == "worse":
        raise UserError(
            f"The model does worse on {table} than it did before.\n"
            "Look at the drift and the bias above, then add these rows to the table and retrain."
        )


def _lines(score: Mapping[str, Any], target: str) -> Iterator[str]:
    rows = counted(score["rows"], "row")
    if "verdict" not in score:
        yield f"{rows} with no values of {quoted(target)}, so this is the drift alone."
    else:
        r2 = f", R² {score['r2']:.4g}" if "r2" in score else ""
        yield f"{rows}: RMSE {score['rmse']:.5g}, MAE {score['mae']:.5g}{r2}."
        yield (
            f"Bias {score['bias']:+.4g} (prediction minus actual). "
            f"The 90% intervals cover {score['coverage_90']:.0%}."
        )
        kind = "test" if "test_rmse" in score else "validation"
        yield f"Against the {kind} RMSE of {score[f'{kind}_rmse']:.5g}: {score['verdict']}."
        if score["has_training_rows"]:
            yield (
                "This is the training table, or shares rows with it, so the scores flatter the "
                "model. Give only rows that it has not seen."
            )
    if score["rows_left_out"]:
        yield f"Left out {counted(score['rows_left_out'], 'row')} with no target or no weight."
    if score["skipped_lines"]:
        yield f"Skipped {counted(score['skipped_lines'], 'line')} such as titles and totals."
    drifted = [f"{name} ({score['drift'][name]:.2f})" for name in score["drifted"]]
    yield (
        f"Drifted from the training rows (0 is alike, 1 is wholly apart): {listed(drifted, 20)}."
        if drifted
        else "No column has drifted from the training rows."
    )
