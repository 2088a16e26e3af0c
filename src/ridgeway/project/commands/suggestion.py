"""The settings that `init` writes out for a table."""

import math
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ridgeway.project.storage.ingest_file import ingest_into_file
from ridgeway.settings.parse import as_text, parse_settings
from ridgeway.settings.sections import Settings
from ridgeway.steps.helpers.rows.split_choice import choose_split, question_of

# DVC rereads the list after every stage, which for 5,000 names takes longer than the stages do.
_MOST_LISTED = 1_000


class Suggestion(NamedTuple):
    """Settings for a table, and what to tell the user about them."""

    settings: Settings
    # The columns that are not features, each with the reason.
    left_out: dict[str, str]
    # What was inferred in reading the table.
    remarks: list[str]
    # What the split's test answers.
    question: str


def suggest_settings(table: Path, data: Mapping[str, Any]) -> Suggestion:
    """Return settings that name the features and the split, so that new rows change neither."""
    given = {key: value for key, value in data.items() if key != "drop"}
    settings = parse_settings({"data": as_text({"path": table, **given})}, "the options")
    # The typed rows go to disk, since the table may not fit in memory.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.parquet")
        typed, remarks = ingest_into_file(path, settings, data.get("drop", ()))
        schema = typed.schema
        training_rows = schema.rows - math.ceil(schema.rows * settings.split.test_size)
        folds = max(2, min(settings.split.folds or 0, training_rows))
        choice = choose_split(typed, replace(settings.split, folds=folds))

    roles = schema.roles
    is_too_many = len(roles.features) > _MOST_LISTED and not data.get("drop")
    features = settings.data.features if is_too_many else roles.features
    listed = replace(settings.data, features=features, categorical=roles.categorical)
    question = question_of(choice.settings, bool(choice.groups and choice.groups.repeats))
    suggested = replace(settings, data=listed, split=choice.settings)
    return Suggestion(suggested, roles.left_out, remarks, question)
