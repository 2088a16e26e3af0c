"""Bringing Ridgeway's stages up to date in a dvc.yaml that the user has added to."""

import textwrap
from pathlib import Path
from typing import Any

import yaml

from ridgeway.project import paths
from ridgeway.project.commands import yaml_text
from ridgeway.project.commands.yaml_text import Entry
from ridgeway.runtime.errors import UserError, quoted
from ridgeway.settings.parse import load_yaml
from ridgeway.settings.sections import Settings

_OUTPUTS = ("outs", "metrics", "plots")


def merged_pipeline(own: bytes, shipped: bytes) -> bytes:
    """Return the user's dvc.yaml with the shipped stages and plots in it.

    Other stages and keys stay as they were written. So do the keys, commands and files that the
    user gave to Ridgeway's stages, whose comments move to just above them.
    """
    load_yaml(own, str(paths.PIPELINE))
    text, template = yaml_text.decoded(own), shipped.decode()
    mine, ours = yaml.safe_load(text), yaml.safe_load(template)
    stages = yaml_text.entries(text).get("stages")
    if not (stages and isinstance(stages.value, yaml.MappingNode)) or stages.value.flow_style:
        raise UserError(
            f"{paths.PIPELINE} does not list its stages one below the other. Nothing was changed.\n"
            "Restore that layout, for example from git, then run this again."
        )
    made = {
        _name(entry)
        for name, stage in mine["stages"].items()
        if name not in ours["stages"]
        for key in _OUTPUTS
        for entry in stage.get(key) or []
    }

    previous = None
    for name, source in yaml_text.entries(template, "stages").items():
        present, new = yaml_text.entries(text, "stages"), ours["stages"][name]
        if name in present:
            new = _merged_stage(name, mine["stages"][name], new, made)
        block = _block(name, new, ours["stages"][name], template, source)
        if name not in present:
            neighbour = present[previous or next(iter(present))]
            place = neighbour.end(text) if previous else neighbour.start
            text = f"{text[:place]}\n{textwrap.indent(block, ' ' * neighbour.indent)}{text[place:]}"
        elif new != mine["stages"][name]:
            text = _replaced(text, present[name], block)
        previous = name

    plots = _merged_list(mine.get("plots") or [], ours["plots"], made)
    block = _block("plots", plots, ours["plots"], template, yaml_text.entries(template)["plots"])
    if "plots" not in mine:
        text += "\n" + block
    elif plots != mine["plots"]:
        text = _replaced(text, yaml_text.entries(text)["plots"], block)
    return text.encode()


def _merged_stage(name: str, mine: Any, ours: dict[str, Any], made: set[str]) -> dict[str, Any]:
    if f"stages.{name}" not in str(mine.get("cmd")):
        raise UserError(
            f"{paths.PIPELINE} has a stage {quoted(name)} of your own, and Ridgeway needs that "
            "name. Nothing was changed.\nRename the stage, then run this again."
        )
    merged: dict[str, Any] = ours | mine
    for key in ("deps", "params", *_OUTPUTS):
        merged[key] = _merged_list(mine.get(key) or [], ours.get(key, []), made)
    return {key: value for key, value in merged.items() if value != []}


def _merged_list(mine: list[Any], ours: list[Any], made: set[str]) -> list[Any]:
    """Return our entries, with any options that the user set, and then the user's own."""
    by_name = {_name(entry): entry for entry in mine}
    kept = [by_name.pop(_name(entry), entry) for entry in ours]
    return kept + [own for name, own in by_name.items() if name in made or not _is_ours(name)]


def _is_ours(name: str) -> bool:
    """Tell whether a name is that of a section, or of a file that Ridgeway's stages make."""
    is_output = any(map(Path(name).is_relative_to, paths.OUTPUT_FOLDERS))
    return is_output or name in Settings.__annotations__


def _name(entry: Any) -> str:
    return str(next(iter(entry)) if isinstance(entry, dict) else entry)


def _block(name: str, value: Any, shipped: Any, template: str, source: Entry) -> str:
    """Return a key and its value as unindented lines, laid out as shipped if nothing differs."""
    if value == shipped:
        return textwrap.dedent(template[source.start : source.end(template)])
    return yaml.safe_dump({name: value}, sort_keys=False, allow_unicode=True, width=2**30)


def _replaced(text: str, entry: Entry, block: str) -> str:
    end, shipped = entry.end(text), yaml_text.comments_in(block)
    comments = [own for own in yaml_text.comments_in(text[entry.start : end]) if own not in shipped]
    lines = textwrap.indent("\n".join([*comments, block]), " " * entry.indent)
    return text[: entry.start] + lines + text[end:]
