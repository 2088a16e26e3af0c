"""Reading the page as a person does: its words, its tables, and its lines against the ticks."""

import re
import tempfile
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path

import numpy as np

NUMBER = r"-?\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?"
_SUFFIXES = {"k": 1e3, "M": 1e6, "B": 1e9}


@dataclass
class Node:
    tag: str
    attributes: dict
    children: list = field(default_factory=list)

    def walk(self):
        for child in self.children:
            if isinstance(child, Node):
                yield child
                yield from child.walk()

    def all(self, selector):
        """Return the nodes that match 'tag', '.class' or '#id'."""
        key = {".": "class", "#": "id"}.get(selector[0])
        if not key:
            return [node for node in self.walk() if node.tag == selector]
        return [own for own in self.walk() if selector[1:] in own.attributes.get(key, "").split()]

    def one(self, selector):
        (node,) = self.all(selector)
        return node

    def figure(self, title):
        (node,) = [own for own in self.all("figure") if own.one("figcaption").text == title]
        return node

    def _raw(self):
        return "".join(own if isinstance(own, str) else own._raw() for own in self.children)

    @property
    def text(self):
        return " ".join(self._raw().split())

    @property
    def rows(self):
        """The text of each cell in each table row."""
        return [
            [cell.text for cell in row.children if isinstance(cell, Node)] for row in self.all("tr")
        ]

    def points(self, style):
        """Return x and y for each path of a chart that has this class, in the axes' units."""
        found = []
        for path in self.one("g").all(style):
            x, y = np.array(re.findall(r"[ML](\S+) (-?[\d.]+)", path.attributes["d"]), float).T
            found.append((self.values("x", x), self.values("y", y)))
        return found

    def values(self, axis, pixels):
        """Return what the ticks say that these pixels stand for. A date is in days since 1970."""
        ticks = self.all(f".{axis}")
        places = [float(tick.attributes[axis]) for tick in ticks]
        return np.polyval(np.polyfit(places, [_tick(tick.text) for tick in ticks], 1), pixels)


def _tick(text):
    if re.fullmatch(r"\d{4}-\d\d(-\d\d)?", text):
        return np.datetime64(text, "D").astype(float)
    return float(text.rstrip("kMB")) * _SUFFIXES.get(text[-1], 1)


class _Builder(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Node("", {})]

    def handle_starttag(self, tag, attributes):
        self.open[-1].children.append(node := Node(tag, dict(attributes)))
        if tag != "meta":
            self.open.append(node)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def parse(html):
    builder = _Builder()
    builder.feed(html)
    (root,) = builder.open
    return root


def page_of(result):
    with tempfile.TemporaryDirectory() as folder:
        result.write_report(path := Path(folder, "report.html"))
        return parse(path.read_text(encoding="utf-8"))


def numbers(text):
    return [float(own.replace(",", "")) for own in re.findall(NUMBER, text)]
