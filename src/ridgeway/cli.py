"""The `ridgeway` command. Each subcommand imports only what it needs."""

import argparse
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ridgeway.project import paths
from ridgeway.runtime.errors import UserError, listed, quoted
from ridgeway.runtime.files import read_if_present, refuse_to_overwrite, write_bytes
from ridgeway.runtime.progress import working
from ridgeway.runtime.startup import hide_unused_modules
from ridgeway.runtime.terminal import exit_on_user_error, say

if TYPE_CHECKING:
    from ridgeway.settings.data import Reading

# A flag that is given twice adds to its list.
_MANY = {"nargs": "+", "action": "extend"}
# Options that stand for keys of the `data` section.
_READING: dict[str, dict[str, Any]] = {
    "encoding": {"help": "such as utf-8, cp932 or cp1250"},
    "separator": {"help": "one character, or tab"},
    "decimal": {"choices": [".", ","], "metavar": "MARK", "help": "the decimal mark: . or ,"},
    "date_order": {"choices": ["dmy", "mdy", "ymd"], "help": "for dates such as 01/02/2024"},
    "header_row": {"metavar": "LINE", "help": "the line with the column names, from 1"},
    "sheet": {"help": "the sheet of a workbook"},
    "missing": {**_MANY, "metavar": "VALUE", "help": "more values that mean missing"},
}
_COLUMNS: dict[str, dict[str, Any]] = {
    "target": {"required": True, "metavar": "COLUMN", "help": "the column to predict"},
    "features": {**_MANY, "metavar": "COLUMN", "help": "use only these columns"},
    "drop": {**_MANY, "metavar": "COLUMN", "help": "leave these columns out"},
    "categorical": {**_MANY, "metavar": "COLUMN", "help": "treat these numbers as levels"},
    "numeric": {**_MANY, "metavar": "COLUMN", "help": "guess no code or date in these numbers"},
    "weight": {"metavar": "COLUMN", "help": "a column of row weights"},
}
_TABLE_HELP = "a CSV, TSV, xlsx, xls or Parquet file, or a folder of Parquet files"
_MODELS = ("final", "best", "linear", "ridge", "lasso", "elastic_net")
_MODEL_HELP = f"{', '.join(_MODELS)}, or a model file's path (default: final)"


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, given as on the command line."""
    given = list(sys.argv[1:] if arguments is None else arguments)
    # What follows `dvc` is DVC's to parse, `--help` included.
    ours, theirs = (given[:1], given[1:]) if given[:1] == ["dvc"] else (given, [])
    options = _parser().parse_args(ours, argparse.Namespace(for_dvc=theirs))
    with exit_on_user_error(), working(f"ridgeway {options.command}"):
        try:
            options.run(options)
        except UserError as error:
            named = re.findall(r"\bdata\.(\w+)", str(error).rpartition("\n")[2])
            flags = [f"data.{key} is {_flag(key)}" for key in named if key in vars(options)]
            hint = f"\nFor this command, {', and '.join(flags)}." if flags else ""
            raise UserError(f"{error}{hint}") from error


def run() -> None:
    """Run the command line in a process of its own."""
    hide_unused_modules()
    main()


def _flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ridgeway",
        description="From a table to a ridge, lasso or elastic-net model. "
        "Start with `ridgeway init`, then run `dvc repro`.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(run: Callable[[argparse.Namespace], None], *groups: dict[str, Any]) -> Any:
        summary, _, example = (run.__doc__ or "").partition("\n\n")
        own = commands.add_parser(
            run.__name__.strip("_"), help=summary, description=summary, epilog=example.strip()
        )
        own.set_defaults(run=run)
        for group in groups:
            title = "reading the table (inferred unless given)" if group is _READING else "columns"
            section = own.add_argument_group(title)
            for key, details in group.items():
                section.add_argument(_flag(key), **details)
        return own

    init = command(_init, _COLUMNS, _READING)
    init.add_argument("table", type=Path, help=_TABLE_HELP)
    init.add_argument(
        "--dir", type=Path, default=Path(), help="the project's folder (default: here)"
    )

    predict = command(_predict, _READING)
    predict.add_argument("table", type=Path, help=_TABLE_HELP)
    predict.add_argument(
        "-o", "--output", type=Path, required=True, help="a .csv, .tsv or .parquet file"
    )
    predict.add_argument("--model", help=_MODEL_HELP)
    predict.add_argument(
        "--level", type=float, default=0.9, help="the intervals' coverage (default: 0.9)"
    )
    predict.add_argument(
        "--explain",
        action="store_true",
        help="add baseline and effect_<column>, which sum to the prediction",
    )

    score = command(_score, _READING)
    score.add_argument("table", type=Path, help=_TABLE_HELP)
    score.add_argument("-o", "--output", type=Path, help="also write the scores to a .json file")
    score.add_argument("--model", help=_MODEL_HELP)
    score.add_argument(
        "--fail-on-worse", action="store_true", help="exit with 1 if the verdict is worse, for CI"
    )

    compare = command(_compare)
    compare.add_argument(
        "revision", nargs="?", default="HEAD", help="a git revision (default: HEAD)"
    )

    export = command(_export)
    export.add_argument("--to", required=True, choices=["sql", "spreadsheet"])
    export.add_argument(
        "--dialect",
        choices=["sqlite", "duckdb", "postgres", "mysql", "bigquery", "snowflake"],
        help="the database for --to sql (default: standard SQL, with SQLite's dates)",
    )
    export.add_argument("-o", "--output", type=Path, help="default: print SQL, or write model.xlsx")
    export.add_argument("--model", help=_MODEL_HELP)
    export.add_argument("--rows", type=int, default=100, help="rows of formulas (default: 100)")

    command(_check)
    command(_upgrade)
    command(_dvc)
    return parser


def _given(options: argparse.Namespace, *groups: dict[str, Any]) -> dict[str, Any]:
    values = {key: getattr(options, key) for group in groups for key in group}
    return {key: value for key, value in values.items() if value is not None}


def _reading(options: argparse.Namespace) -> "Reading":
    from ridgeway.settings.data import Reading
    from ridgeway.settings.parse import parse_options

    return parse_options(Reading, _given(options, _READING))


def _model_path(name: str | None) -> Path:
    from ridgeway.project.pipeline import delivered_model

    root = paths.find_root() or Path()
    if name is None:
        return root / delivered_model(read_if_present(root / paths.PIPELINE))
    return root / paths.model(name) if name in _MODELS else Path(name)


def _protect(output: Path, *inputs: Path) -> None:
    """Refuse to write over the inputs, or over the table that the project learns from."""
    from ridgeway.project.pipeline import training_table

    refuse_to_overwrite(output, *inputs, *training_table())


def _init(options: argparse.Namespace) -> None:
    """Make a DVC project around a table. Overwrites nothing.

    Example: ridgeway init houses.xlsx --target price
    """
    from ridgeway.project.commands.init import create_project

    if options.features and options.drop:
        raise UserError("--features and --drop were both given.\nUse one of them.")
    create_project(options.table, options.dir, _given(options, _COLUMNS, _READING))


def _predict(options: argparse.Namespace) -> None:
    """Copy a table, adding prediction, lower, upper and note.

    Example: ridgeway predict new.csv -o priced.csv
    """
    from ridgeway.export.predictions import write_predictions
    from ridgeway.model.file import read_model

    path = _model_path(options.model)
    _protect(options.output, options.table, path)
    reading = _reading(options)
    model, table, output = read_model(path), options.table, options.output
    say(*write_predictions(model, table, output, options.level, reading, options.explain))


def _score(options: argparse.Namespace) -> None:
    """Say how a model does on fresh rows, and which columns have drifted.

    Example: ridgeway score march.csv -o score.json
    """
    from ridgeway.model.file import read_model
    from ridgeway.project.commands.score import report_score

    path = _model_path(options.model)
    if options.output:
        _protect(options.output, options.table, path)
    reading = _reading(options)
    report_score(read_model(path), options.table, reading, options.output, options.fail_on_worse)


def _compare(options: argparse.Namespace) -> None:
    """Say whether the last run is better than a committed one, and what changed.

    Example: ridgeway compare main
    """
    from ridgeway.project.commands.compare import compare_runs
    from ridgeway.project.pipeline import project_root

    say(*compare_runs(project_root(), options.revision))


def _export(options: argparse.Namespace) -> None:
    """Write a model as a SQL expression, or as a workbook with live formulas.

    Example: ridgeway export --to sql -o price.sql
    """
    from ridgeway.export.sql import to_sql
    from ridgeway.model.file import read_model

    path, output = _model_path(options.model), options.output
    suffix = ".sql" if options.to == "sql" else ".xlsx"
    if options.dialect and options.to != "sql":
        raise UserError("--dialect is for SQL.\nLeave it out, or use --to sql.")
    if output is not None:
        _protect(output, path)
        if output.suffix.lower() != suffix:
            raise UserError(f"{output} is not a name for that format.\nEnd it in {suffix}.")
    model = read_model(path)
    if units := [f"{quoted(name)} ({unit})" for name, unit in model.encoding.units.items()]:
        say(f"Give these as bare numbers, with 5% as 0.05: {listed(units)}.", file=sys.stderr)
    if options.to == "sql":
        content = to_sql(model, options.dialect).encode()
        if output is None:
            # A pipe gets the exact text; a terminal must not be steered by a level's name.
            if sys.stdout.isatty():
                say(content.decode())
            else:
                sys.stdout.buffer.write(content)
            return
    else:
        from ridgeway.export.spreadsheet import to_workbook

        if output is None and (output := Path("model.xlsx")).exists():
            raise UserError(f"{output} is already there.\nName the file to write with -o.")
        content = to_workbook(model, options.rows)
    write_bytes(output, content)
    say(f"Wrote {output}.")


def _check(_: argparse.Namespace) -> None:
    """Rerun everything in a scratch copy, and fail if the committed metrics differ.

    Meant for CI. It changes nothing in the project.
    """
    from ridgeway.project.commands.check import check_project
    from ridgeway.project.pipeline import project_root

    check_project(project_root())


def _upgrade(_: argparse.Namespace) -> None:
    """Adopt the installed Ridgeway and libraries: update the pins and the stages.

    Your own stages, comments and settings are kept. The next `dvc repro` reruns everything.
    """
    from ridgeway.project.commands.upgrade import upgrade_project
    from ridgeway.project.pipeline import project_root

    upgrade_project(project_root())


def _dvc(options: argparse.Namespace) -> None:
    """Run DVC in Ridgeway's own environment, as after an install by pipx or `uv tool`.

    Example: ridgeway dvc repro
    """
    from ridgeway.project.commands.tools import hand_over_to_dvc

    hand_over_to_dvc(options.for_dvc)
