"""Bringing a params.yaml of 0.1.0 up to date, so that it asks for the same models as before."""

import math
from pathlib import Path
from typing import Any

from ridgeway.project import paths
from ridgeway.project.commands import yaml_text
from ridgeway.project.commands.params_file import params_text, to_yaml
from ridgeway.runtime.errors import UserError, listed
from ridgeway.settings.parse import as_text, load_yaml, parse_settings
from ridgeway.settings.sections import Settings

_DEFAULTS: dict[str, dict[str, Any]] = {
    "outliers": {"z": None, "scope": "train"},
    "split": {
        "method": "stable",
        "column": None,
        "test_value": None,
        "seed": 0,
        "test_size": 0.3,
        "folds": 5,
        "fold_seeds": "auto",
        "validation_size": 0.3,
        "first_fit": None,
    },
    "transform": {"degrees": "auto", "clip": 0.005, "target": "identity"},
}
# Every later params.yaml has this section, since DVC needs each one.
_FIRST_NEW_SECTION = "effects"


def upgraded_params(root: Path) -> tuple[bytes, list[str]]:
    """Return the contents that the project's params.yaml should have, and what to say of them."""
    content, name = (root / paths.PARAMS).read_bytes(), str(paths.PARAMS)
    given = load_yaml(content, name)
    if _FIRST_NEW_SECTION in given:
        return content, []
    settings = parse_settings(given, name)
    unsaid = {
        (section, key): default
        for section, defaults in _DEFAULTS.items()
        for key, default in defaults.items()
        if (given.get(section) or {}).get(key, "auto") == "auto"
        and (key != "column" or settings.split.column is None)
    }
    if "auto" in unsaid.values():
        automatic = _automatic_values(root, settings)
        unsaid = {place: automatic.get(place, value) for place, value in unsaid.items()}

    text, template = yaml_text.decoded(content), params_text(settings, {})
    expected = dict(given)
    for (section, key), value in unsaid.items():
        text = yaml_text.with_value(text, section, key, to_yaml(value))
        expected[section] = (expected.get(section) or {}) | {key: as_text(value)}
    for section, entry in yaml_text.entries(template).items():
        if section not in expected:
            text += "\n" + template[entry.start : entry.end(template)]
    written = [f"{section}.{key}: {to_yaml(value)}" for (section, key), value in unsaid.items()]
    if not _says(text, expected):
        raise UserError(
            f"{name} is laid out in a way that cannot be edited safely. Nothing was changed.\n"
            f"Add a section `{_FIRST_NEW_SECTION}: {{}}`, set {listed(written, 20)}, "
            "and run this again."
        )
    return text.encode(), [
        *([f"Wrote out the defaults of 0.1.0: {listed(written, 20)}."] if written else []),
        "The project still fits polynomials. To fit curves and interactions instead, set "
        "transform.degrees and transform.target to auto.",
    ]


def _says(text: str, expected: dict[str, Any]) -> bool:
    try:
        return load_yaml(text.encode(), "").items() >= expected.items()
    except UserError:
        return False


def _automatic_values(root: Path, settings: Settings) -> dict[tuple[str, str], tuple[int, ...]]:
    """Return what `auto` meant in 0.1.0, where it went by the size of the table."""
    from ridgeway.steps.helpers.rows.placement import features_of
    from ridgeway.steps.ingest import ingest

    table = root / settings.data.path
    if not table.exists():
        raise UserError(
            f"{table} does not exist, and it takes the table to tell what `auto` meant in "
            f"{paths.PARAMS}.\nFetch it with `dvc pull`, then run this again."
        )
    schema, _ = ingest(table, settings, None)
    inputs = len(schema.numeric_inputs(features_of(schema, settings.split)))
    most_terms = min(750, (1e11 / max(schema.rows, 1)) ** 0.5)
    higher = (own for own in (2, 3) if 0 < math.comb(inputs + own, own) - 1 <= most_terms)
    return {
        ("transform", "degrees"): (1, *higher),
        ("split", "fold_seeds"): (0, 1, 2) if schema.rows <= 2_000 else (0,),
    }
