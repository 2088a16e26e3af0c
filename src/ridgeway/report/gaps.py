"""What the model filled in."""

from typing import NamedTuple

from ridgeway.model.encoding import MISSING_LEVEL
from ridgeway.report.subject import Subject


class Gap(NamedTuple):
    """A column with empty cells, their share of the training rows, and what stands in for them."""

    column: str
    share: float
    treatment: str


def gaps(subject: Subject) -> list[Gap]:
    """Return the columns that have gaps, those with the most first."""
    encoding, found = subject.model.encoding, []
    for index in encoding.flagged:
        variable = subject.variables.get(index, False)
        share = float(variable.weights[~variable.is_present].sum())
        fill = variable.text(encoding.fill[index])
        mean = "the mean" if variable.column in encoding.booleans else f"the mean, {fill},"
        treatment = f"filled with {mean} and marked as missing."
        if codes := encoding.missing_codes.get(variable.column):
            treatment += f" {' and '.join(f'{code:g}' for code in codes)} counts as missing."
        found.append(Gap(variable.column, share, treatment))
    for kind in encoding.categories:
        if MISSING_LEVEL in kind.levels and not kind.part:
            share = float(kind.shares[kind.levels.index(MISSING_LEVEL)])
            found.append(Gap(kind.column, share, "a level of its own, (missing)."))
    return sorted(found, key=lambda gap: -gap.share)
