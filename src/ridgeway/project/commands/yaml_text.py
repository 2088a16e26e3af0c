"""Editing YAML as text, so that the comments and the layout around an edit stay as they are."""

import re
from typing import NamedTuple

import yaml


class Entry(NamedTuple):
    """A key of a mapping and its value, with their places in the text."""

    key: yaml.Node
    value: yaml.Node

    @property
    def start(self) -> int:
        """Where the key's line starts."""
        return int(self.key.start_mark.index - self.indent)

    @property
    def indent(self) -> int:
        """The key's column."""
        return int(self.key.start_mark.column)

    def end(self, text: str) -> int:
        """Return where the value's last line ends. Comments below it belong to what follows."""
        node = self.value
        while isinstance(node, yaml.CollectionNode) and not node.flow_style:
            node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
        return text.index("\n", max(node.end_mark.index, self.key.end_mark.index) - 1) + 1


def decoded(content: bytes) -> str:
    """Return a file as text whose every line ends in a plain newline."""
    return content.decode("utf-8-sig").replace("\r\n", "\n").removesuffix("\n") + "\n"


def entries(text: str, *path: str) -> dict[str, Entry]:
    """Return the entries of the mapping that the keys in `path` lead to, or none."""
    found = _entries_of(yaml.compose(text, yaml.SafeLoader))
    for key in path:
        found = _entries_of(found[key].value) if key in found else {}
    return found


def _entries_of(node: yaml.Node | None) -> dict[str, Entry]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return {str(key.value): Entry(key, value) for key, value in pairs}


def comments_in(text: str) -> list[str]:
    """Return the comments in some YAML, whether on lines of their own or after a value."""
    blanked = list(text)
    for token in yaml.scan(text, yaml.SafeLoader):
        assert token.start_mark and token.end_mark
        own = slice(token.start_mark.index, token.end_mark.index)
        blanked[own] = re.sub(r"[^\n]", " ", text[own])
    return re.findall(r"#.*", "".join(blanked))


def with_value(text: str, section: str, key: str, value: str) -> str:
    """Return the text with a key of a top-level section set to `value`, which is YAML."""
    outer, inner = entries(text).get(section), entries(text, section)
    if outer is None:
        return f"{text}\n{section}:\n  {key}: {value}\n"
    if key in inner:
        return _replacing(text, inner[key].value, value)
    if not isinstance(outer.value, yaml.MappingNode):
        return _replacing(text, outer.value, f" {{{key}: {value}}}")
    if outer.value.flow_style:
        place = outer.value.end_mark.index - 1
        if inner:
            place = list(inner.values())[-1].value.end_mark.index
        return f"{text[:place]}{', ' * bool(inner)}{key}: {value}{text[place:]}"
    last = list(inner.values())[-1]
    place = last.end(text)
    return f"{text[:place]}{' ' * last.indent}{key}: {value}\n{text[place:]}"


def _replacing(text: str, node: yaml.Node, new: str) -> str:
    return text[: node.start_mark.index] + new + text[node.end_mark.index :]
