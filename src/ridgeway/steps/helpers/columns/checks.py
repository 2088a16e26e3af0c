"""Findings about the training rows: constants, duplicates, and a target that leaks."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ridgeway.numerics.arrays import Indices, Matrix, Vector, cached_rows, copies, norms, reciprocal
from ridgeway.numerics.keys import scramble
from ridgeway.runtime.errors import counted, listed, quoted, quoted_list
from ridgeway.steps.helpers.findings import Finding
from ridgeway.steps.helpers.results import Preprocessor
from ridgeway.steps.helpers.sample import Sample
from ridgeway.table.names import fold

# The share of the target's variance that a sum of features may leave, and still give it away.
_NEARLY_ALL = 1e-3
_LEAK_ROWS = 2_000
# The same share for one column in any shape, and how many inputs are tried.
_ALL_BUT = 0.01
_LEAK_INPUTS = 100
_LEAST_PAIRS = 30


def check_data(
    preprocessor: Preprocessor, sample: Sample, keeps_copies_together: bool
) -> tuple[Finding, ...]:
    """Return the findings about the sample's training rows, before anything is fitted."""
    positions = np.flatnonzero(sample.is_training)
    codes, target = sample.rows.codes.take(positions, axis=1), sample.target[positions]
    findings = [*_idle_columns(preprocessor), *_levels(preprocessor)]
    if len(positions) > 3:
        values = preprocessor.encoding.prepared(sample.rows, 1).take(positions, axis=1)
        if not keeps_copies_together:
            findings += _repeated_rows(values, codes, target, sample.row_numbers[positions])
        values -= values.mean(axis=1, keepdims=True)
        inverse = reciprocal(norms(values)) * (preprocessor.deviation > 0)
        values *= inverse[:, None]
        findings += _duplicates(preprocessor, values, codes)
        step = 1 + len(positions) // _LEAK_ROWS
        values, target = np.ascontiguousarray(values[:, ::step]), target[::step]
        values -= values.mean(axis=1, keepdims=True)
        findings += _leak(preprocessor, values, inverse, target) or _leak_by_one_column(
            preprocessor, values, codes[:, ::step], target
        )
    return tuple(findings)


def _idle_columns(preprocessor: Preprocessor) -> Iterator[Finding]:
    encoding = preprocessor.encoding
    if preprocessor.empty:
        text = "Empty in every training row, so with coefficient 0: "
        text += f"{quoted_list(preprocessor.empty)}."
        yield Finding("empty_columns", text)
    flat = [encoding.inputs[index] for index in np.flatnonzero(preprocessor.deviation == 0)]
    flat = [name for name in flat if name not in preprocessor.empty]
    flat += [kind.name for kind in encoding.categories if len(kind.shares) == 1]
    if flat:
        text = f"Constant in the training rows, so with coefficient 0: {quoted_list(flat)}."
        yield Finding("constant_columns", text)


def _levels(preprocessor: Preprocessor) -> Iterator[Finding]:
    for kind in preprocessor.encoding.categories:
        if kind.is_pooled:
            yield Finding(
                "pooled_levels",
                f"{quoted(kind.name)} has more levels than data.max_levels ({len(kind.levels)}). "
                f"The rarest, {kind.shares[-1]:.1%} of the rows, share the level (other).",
            )
        spellings = defaultdict(list)
        for level in kind.levels:
            spellings[fold(level)].append(level)
        if alike := [level for same in spellings.values() if len(same) > 1 for level in same]:
            yield Finding(
                "similar_levels",
                f"{quoted(kind.name)} has levels that differ only in case, width or spacing, and "
                f"they count as different: {quoted_list(alike)}.",
            )


def _repeated_rows(
    values: Matrix, codes: Indices, target: Vector, numbers: Indices
) -> list[Finding]:
    hashes = np.zeros(len(target), dtype=np.uint64)
    for block in (target[None], codes.astype(np.float64), values):
        factors = scramble(np.arange(len(block), dtype=np.uint64), 0, 0) | np.uint64(1)
        for own in cached_rows(*block.shape):
            bits = block[own].view(np.uint64)
            hashes += np.einsum("i,ij->j", factors[own], bits ^ (bits >> np.uint64(32)))
        hashes = scramble(hashes, 0, 0)
    _, first, kinds = np.unique(hashes, return_index=True, return_inverse=True)
    repeats = np.flatnonzero(first[kinds] != np.arange(len(target)))
    if not len(repeats):
        return []
    examples = [
        f"{numbers[row] + 1} repeats {numbers[first[kinds[row]]] + 1}" for row in repeats[:3]
    ]
    text = (
        f"Of {counted(len(target), 'training row')} checked, {len(repeats):,} repeat an earlier "
        f"one (row {', '.join(examples)}). If they are copies, the scores are too kind: remove "
        "them, or set split.method to content."
    )
    return [Finding("duplicate_rows", text)]


def _duplicates(preprocessor: Preprocessor, unit: Matrix, codes: Indices) -> list[Finding]:
    """Find inputs that are the same but for their units, and categories with the same groups."""
    encoding = preprocessor.encoding
    twins = copies(unit, 3e-4 * norms(unit))
    named = [(encoding.inputs[one], encoding.inputs[other]) for one, other in twins]
    known: dict[bytes, str] = {}
    for kind, own in zip(encoding.categories, codes, strict=True):
        _, first, levels = np.unique(own, return_index=True, return_inverse=True)
        twin = known.setdefault(first[levels].tobytes(), kind.name)
        if twin != kind.name and len(first) > 1:
            named.append((twin, kind.name))
    if not named:
        return []
    pairs = listed([f"{quoted(one)} and {quoted(other)}" for one, other in named])
    text = f"These columns carry the same information, so one of each pair will do: {pairs}."
    return [Finding("duplicate_columns", text)]


def _leak(
    preprocessor: Preprocessor, values: Matrix, units: Vector, target: Vector
) -> list[Finding]:
    """Look for inputs whose weighted sum is the target. `values` are centred."""
    centred = target - target.mean()
    total = centred @ centred
    chosen = _likely_parts(values, centred)
    coef, left = _least_squares(values[chosen], centred)
    if not chosen or left @ left >= _NEARLY_ALL * total:
        return []
    matters = np.abs(coef) * norms(values[chosen]) > 0.01 * np.sqrt(total)
    inputs, relation = preprocessor.encoding.inputs, "sum" if matters.sum() > 1 else "copy"
    if relation == "copy" and inputs[chosen[matters.argmax()]] in _times(preprocessor):
        return []
    parts = [
        f"{slope * units[index]:.3g} × {quoted(inputs[index])}"
        for index, slope in sorted(zip(np.array(chosen)[matters], coef[matters], strict=True))
    ]
    text = (
        f"{quoted(preprocessor.target)} is, or nearly is, a {relation} of "
        f"other columns: {listed(parts)}. If those are not known before the target is, the scores "
        "mean nothing: take them off data.features."
    )
    return [Finding("leak", text)]


def _leak_by_one_column(
    preprocessor: Preprocessor, values: Matrix, codes: Indices, target: Vector
) -> list[Finding]:
    """Look for a column in which rows that are neighbours have nearly the same target.

    Half the mean squared step between neighbours is the variance that no function of the column
    explains. Ranks keep a long tail from swamping it.
    """
    encoding, ordered = preprocessor.encoding, np.sort(target)
    ranks = (np.searchsorted(ordered, target) + np.searchsorted(ordered, target, "right")) / 2
    ranks -= ranks.mean()
    likeliest = np.argsort(-np.abs(values @ ranks), kind="stable")[:_LEAK_INPUTS]
    # In a table that is sorted by its target, ties would put like targets side by side.
    shuffled = np.argsort(scramble(np.arange(len(target), dtype=np.uint64), 0, 0))
    ranks = ranks[shuffled]
    columns = [(encoding.inputs[index], values[index], False) for index in likeliest]
    columns += [
        (kind.column, own, True) for kind, own in zip(encoding.categories, codes, strict=True)
    ]
    times, names = _times(preprocessor), []
    for name, column, has_levels in columns:
        order = np.argsort(column[shuffled], kind="stable")
        steps = np.diff(ranks[order])
        if has_levels:
            steps = steps[np.diff(column[shuffled][order]) == 0]
        can_tell = len(steps) >= max(_LEAST_PAIRS, len(target) / 2) and name not in times
        if can_tell and np.mean(steps**2) / 2 < _ALL_BUT * ranks.var():
            names.append(name)
    if not names:
        return []
    text = (
        f"{'Each of ' * (len(names) > 1)}{quoted_list(names)} alone all but gives "
        f"{quoted(preprocessor.target)}. If such a column is not known before the target is, the "
        "scores mean nothing: take it off data.features."
    )
    return [Finding("leak", text)]


def _times(preprocessor: Preprocessor) -> set[str]:
    """Return the inputs that tell the time. It is known in advance, so a trend is no leak."""
    encoding, index = preprocessor.encoding, preprocessor.time_input
    return set(encoding.dates) | (set() if index is None else {encoding.inputs[index]})


def _likely_parts(values: Matrix, target: Vector) -> list[int]:
    """Return all the inputs if rows are plentiful, or else a few, taking the most useful next."""
    if len(values) <= min(300, len(target) // 4):
        return list(range(len(values)))
    chosen: list[int] = []
    residual = target
    while len(chosen) < min(len(target) // 4, 10):
        chosen.append(int(np.argmax(np.abs(values @ residual))))
        residual = _least_squares(values[chosen], target)[1]
    return sorted(set(chosen))


def _least_squares(values: Matrix, target: Vector) -> tuple[Vector, Vector]:
    coef = np.asarray(np.linalg.lstsq(values @ values.T, values @ target, 1e-12)[0], np.float64)
    return coef, target - coef @ values
