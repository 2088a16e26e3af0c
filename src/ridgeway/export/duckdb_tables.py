"""An interaction's table as a list in DuckDB, whose lambdas let a value be worked out once."""

from collections.abc import Sequence

import numpy as np

from ridgeway.export.sql_columns import literal
from ridgeway.model.expression import Knots, Slots
from ridgeway.numerics.arrays import Matrix


def interpolated(axes: Sequence[Knots | Slots], values: Matrix, places: Sequence[str]) -> str:
    """Return the table's value, given SQL for a row's place along each axis: 2.5 is between two."""
    strides = np.cumprod((1, *values.shape[:0:-1]))[::-1].tolist()
    cell, shares, corners = ["1"], [], [(0, "1e0")]
    for number, (axis, size, stride) in enumerate(zip(axes, values.shape, strides, strict=True)):
        below = place = f"place['on{number}']"
        if isinstance(axis, Knots):
            below, share = f"LEAST(FLOOR({place}), {size - 2})", f"cell['on{number}']"
            shares.append(f"'on{number}': {place} - {below}")
            sides = (0, f"(1 - {share})"), (stride, share)
            corners = [(at + on, f"{by} * {own}") for at, by in corners for on, own in sides]
        cell.append(f"{below} * {stride}")
    given = ", ".join(f"'on{number}': {place}" for number, place in enumerate(places))
    found = ", ".join([f"'first': CAST({' + '.join(cell)} AS INTEGER)", *shares])
    cells = ", ".join(f"cell['first'] + {at}" for at, _ in corners)
    weights = ", ".join(by for _, by in corners)
    return (
        f"LIST_TRANSFORM(LIST_TRANSFORM([{{{given}}}], lambda place: {{{found}}}), lambda cell: "
        f"LIST_DOT_PRODUCT(LIST_SELECT([{', '.join(map(literal, values.flat))}], [{cells}]), "
        f"[{weights}]))[1]"
    )
