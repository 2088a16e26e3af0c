"""A text file's encoding and separator, judged from its start."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path

import chardet
import clevercsv

from ridgeway.runtime.errors import UserError, quoted
from ridgeway.table.names import fold
from ridgeway.table.sources.header import HEAD_ROWS

ALIGNED = "  "
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}

# A table has too little prose to tell more encodings apart than these. Others need data.encoding.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp932", "cp1252")
_ENCODING_BYTES = 2**23
_ENCODING_LINES = 2_000
_DIALECT_SAMPLE = 2**15
_QUOTED = r'"[^"]*"'


def find_encoding(path: Path, given: str | None) -> str:
    """Return the name of the file's encoding: the given one, or chardet's choice."""
    if given is None:
        with path.open("rb") as file:
            sample = _telling_part(file.read(_ENCODING_BYTES) + file.readline(2**16))
        given = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
    try:
        name = codecs.lookup(given or "ascii").name
        "".encode(name)
    except (LookupError, ValueError) as error:
        raise UserError(
            f"{quoted(given)} is not a known encoding.\nSet data.encoding to one such as utf-8."
        ) from error
    # The sample may end before the first accent, and UTF-8 fails loudly if it is not that.
    return "utf-8" if name == "ascii" else name


def _telling_part(start: bytes) -> bytes:
    """Return each word that is not ASCII, once. Digits and repeats would drown them."""
    if b"\0" in start[:1024]:  # two bytes to a character, so it has no ASCII words
        return start
    lines = [] if start.isascii() else (own for own in start.splitlines() if not own.isascii())
    words = re.split(rb'[\t ,;"]', b" ".join(islice(lines, _ENCODING_LINES)))
    return b" ".join(dict.fromkeys(own for own in words if not own.isascii())) + b"\n" * any(words)


def find_separator(
    path: Path, label: str, encoding: str, given: str | None, wanted: Collection[str]
) -> str:
    """Return the separator, or ALIGNED if it is any run of spaces."""
    with path.open(encoding=encoding, errors="replace") as text:
        sample = text.read(_DIALECT_SAMPLE)
    lines = sample.splitlines()
    if "\0" in sample and not given:
        number = sample.count("\n", 0, sample.index("\0")) + 1
        raise UserError(
            f"{label}, line {number}: a NUL byte, which text in {encoding} does not have.\n"
            "Remove it, set data.encoding, or give an Excel or Parquet file its usual extension."
        )
    if given:
        found = "\t" if given in ("tab", "\\t") else given
    elif _is_one_column(lines, wanted):
        unquoted = re.sub(_QUOTED, "", sample)
        return next((own for own in SEPARATORS if own not in unquoted), "\x1f")
    else:
        # The header is left out when possible: titles and names hold all sorts of punctuation.
        lines = lines[1:-1][:HEAD_ROWS] if len(lines) > 4 else lines
        dialect = clevercsv.Sniffer().sniff("\n".join(lines), delimiters=list(SEPARATORS))
        found = dialect.delimiter if dialect else ""
    return ALIGNED if found in ("", " ") and _is_aligned(lines) else found or ","


def single_spaced(line: str) -> str:
    """Return an aligned line with one space between its cells."""
    return re.sub(rf"({_QUOTED})|[ \t]+", lambda match: match[1] or " ", line.strip())


def _is_one_column(lines: Sequence[str], wanted: Collection[str]) -> bool:
    """Tell whether the first line is the one name asked for. Its cells may hold any separator."""
    if len(set(wanted)) != 1 or not lines:
        return False
    name, (first, *rest) = fold(*set(wanted)), map(fold, lines[:HEAD_ROWS])
    has_row_names = any(re.match(f"{_QUOTED}.", line) for line in rest)
    is_title = any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", line) for line in rest)
    return first.strip('"') == name and not has_row_names and not is_title


def _is_aligned(lines: Sequence[str]) -> bool:
    """Tell whether runs of spaces line the columns up, rather than stand around empty cells."""
    filled = [line for line in lines if line.strip()]
    single = list(map(single_spaced, filled))

    def evenness(rows: Sequence[str]) -> int:
        return max(Counter(len(next(csv.reader([row], delimiter=" "))) for row in rows).values())

    return single != filled and " " in single[-1] and evenness(single) >= evenness(filled)
