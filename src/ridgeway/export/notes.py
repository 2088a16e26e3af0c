"""The `note` beside each prediction: where the model had to guess or to stretch."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ridgeway.model.encoding import UNSEEN, Rows
from ridgeway.model.fitted import Model
from ridgeway.numerics.arrays import Indices, Mask


def notes_for(model: Model, rows: Rows) -> pa.Array:
    """Return a note for each row. It starts with our words, so it can never be a formula."""
    encoding, values = model.encoding, rows.numbers
    is_pooled = np.array([kind.is_pooled for kind in encoding.categories], dtype=bool)[:, None]
    levelled = [kind.name for kind in encoding.categories]
    outside = (values < encoding.low[:, None]) | (values > encoding.high[:, None])
    events: list[tuple[str, Sequence[str], Mask]] = [
        ("unseen level", levelled, (rows.codes == UNSEEN) & ~is_pooled),
        ("rare or unseen level", levelled, (rows.codes == UNSEEN) & is_pooled),
        ("filled", encoding.inputs, np.isnan(values)),
        ("outside the training range", encoding.inputs, outside),
    ]
    if limits := encoding.clip_limits(model.degree):
        clipped = (values < limits[0][:, None]) | (values > limits[1][:, None])
        events.append(("clipped", encoding.inputs, clipped))

    flags = np.concatenate([happened for _, _, happened in events])
    noted = np.flatnonzero(flags.any(axis=0))
    # Rows mostly share a few patterns of flags, and each pattern is put into words once.
    packed = np.ascontiguousarray(np.packbits(flags[:, noted], axis=0).T)
    _, first, patterns = np.unique(packed.view(f"V{packed.shape[1]}"), True, True)
    texts = [
        ". ".join(
            f"{what}: {_named(names, found)}"
            for what, names, happened in events
            if len(found := np.flatnonzero(happened[:, row]))
        )
        for row in noted[first]
    ]
    positions = np.zeros(len(rows), dtype=np.int64)
    positions[noted] = 1 + patterns.ravel()
    return pa.array(["", *texts]).take(positions)


def _named(names: Sequence[str], found: Indices) -> str:
    # No commas or semicolons, so that a CSV file needs no quotes for our sake.
    more = f" and {len(found) - 5} more" if len(found) > 5 else ""
    return " & ".join(names[index] for index in found[:5]) + more
