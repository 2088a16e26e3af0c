"""Turning the text of params.yaml, or Python values, into checked settings."""

from collections.abc import Iterator, Mapping
from dataclasses import MISSING, fields
from typing import Any, TypeVar

import msgspec
import yaml

from ridgeway.runtime.errors import UserError, listed, nearest, quoted
from ridgeway.settings.rows import SplitSettings
from ridgeway.settings.sections import Settings

S = TypeVar("S")


class _TextLoader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Reads every scalar but null as text, so that the schema gives the type.

    PyYAML follows YAML 1.1, where `1e-3` is text, `NO` is false and `010` is 8. DVC does not.
    """

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [entry for entry in entries if entry[0].endswith((":null", ":merge"))]
        for first, entries in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def load_yaml(content: bytes, name: str) -> dict[str, Any]:
    """Return the top-level mapping of a YAML file, with its scalars as text."""
    try:
        loaded = yaml.load(content, _TextLoader)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{name}, line {mark.line + 1}" if mark else name
        problem = getattr(error, "problem", None) or getattr(error, "reason", error)
        raise UserError(f"{place}: {problem}.\nCorrect the YAML there.") from error
    if not isinstance(loaded, dict):
        raise UserError(f"{name} holds no sections.\nRestore it, for example from git.")
    return loaded


def as_text(value: object) -> Any:
    """Return Python values as `load_yaml` would give them, so that one parser checks both."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): as_text(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [as_text(item) for item in value]
    return None if value is None else str(value)


def parse_settings(given: Mapping[str, Any], where: str) -> Settings:
    """Return the settings, or raise one error that names every mistake."""
    kinds: dict[str, Any] = {field.name: field.type for field in fields(Settings)}
    mistakes = [
        f"{quoted(name)} is not a section. {nearest(str(name), kinds)}"
        for name in given
        if name not in kinds
    ]
    sections = {
        name: _parse_section(kind, name + ".", given.get(name), mistakes)
        for name, kind in kinds.items()
    }
    if sections["split"]:
        mistakes.extend(_split_mistakes(sections["split"]))
    if sections["select"] and sections["lasso"]:
        mistakes.extend(_family_mistakes(sections["select"].family, sections["lasso"].l1_ratios))
    _raise_any(mistakes, where)
    return Settings(**sections)


def parse_options(kind: type[S], given: Mapping[str, Any]) -> S:
    """Return one section made from a command's options."""
    mistakes: list[str] = []
    section: S = _parse_section(kind, "", as_text(given), mistakes)
    _raise_any(mistakes, "the options")
    return section


def _raise_any(mistakes: list[str], where: str) -> None:
    if mistakes:
        raise UserError("\n  ".join([f"Correct the following in {where}:", *mistakes]))


def _parse_section(kind: Any, prefix: str, given: object, mistakes: list[str]) -> Any:
    """Return the section from its valid keys, or None. Adds to `mistakes` for each other key."""
    given = {} if given is None else given
    if not isinstance(given, Mapping):
        mistakes.append(f"{prefix[:-1]} is {_shown(given)}, but must hold keys and values.")
        return None
    known = {field.name: field for field in fields(kind)}
    before = len(mistakes)
    mistakes.extend(
        f"{prefix}{key} is not a key. {nearest(str(key), known)}"
        for key in given
        if key not in known
    )
    values = {}
    for key, field in known.items():
        if key not in given and (field.default, field.default_factory) != (MISSING, MISSING):
            continue
        try:
            values[key] = msgspec.convert(_spelled(given.get(key), key), field.type, strict=False)
        except msgspec.ValidationError:
            expected = field.type.__metadata__[-1].description  # type: ignore[union-attr]
            mistakes.append(f"{prefix}{key} is {_shown(given.get(key))}, but must be {expected}.")
    return kind(**values) if len(mistakes) == before else None


_NUMERIC_KEYS = {
    "z",
    "test_size",
    "validation_size",
    "clip",
    "alphas",
    "l1_ratios",
    "floor",
    "penalty_factors",
}


def _spelled(value: Any, key: str) -> Any:
    """Return numbers that YAML allows and JSON does not, such as `.5` and `1.`, as floats."""
    if key not in _NUMERIC_KEYS:
        return value
    if isinstance(value, list):
        return [_spelled(item, key) for item in value]
    if isinstance(value, dict):
        return {name: _spelled(item, key) for name, item in value.items()}
    try:
        return float(value)
    except (TypeError, ValueError):
        return value


def _shown(value: object) -> str:
    if isinstance(value, list):
        return f"[{listed([_shown(item) for item in value])}]"
    if isinstance(value, Mapping):
        return f"{{{listed([f'{key}: {_shown(item)}' for key, item in value.items()])}}}"
    return "not set" if value is None else quoted(value)


def _family_mistakes(family: str, ratios: tuple[float, ...]) -> Iterator[str]:
    if family == "lasso" and 1 not in ratios:
        yield "select.family is lasso, but lasso.l1_ratios does not fit one. Add 1 to that list."
    if family == "elastic_net" and min(ratios, default=1) == 1:
        yield (
            "select.family is elastic_net, but lasso.l1_ratios does not fit one. "
            "Add a ratio under 1, such as 0.5."
        )


def _split_mistakes(split: SplitSettings) -> Iterator[str]:
    if split.method in ("time", "column") and split.column is None:
        yield f"split.column is not set, but method {split.method} needs it."
    if split.method == "shuffle" and split.column is not None:
        yield "split.column is set, but method shuffle cannot keep groups. Use method stable."
    if split.method == "content" and split.column is not None:
        yield "split.column is set, but method content ignores it. Use method stable."
    if split.method == "column" and split.test_value is None:
        yield "split.test_value is not set, but method column needs the value that marks test rows."
    if split.method != "column" and split.test_value is not None:
        yield f"split.test_value is set, but method {split.method} ignores it. Use method column."
    if split.fold_seeds != "auto" and len(set(split.fold_seeds)) < len(split.fold_seeds):
        yield f"split.fold_seeds is [{listed(split.fold_seeds)}], but each seed must differ."
