"""What `auto` means for a table of a given size. `init` writes the same choices out."""

import numpy as np

from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.polynomial import term_count
from ridgeway.settings.values import Grid, LogRange

_MOST_TERMS = 750
_MOST_DEGREE = 3


def suited_degrees(numeric_inputs: int, rows: int) -> tuple[int, ...]:
    """Return the degrees worth trying: a higher one only while its terms stay affordable."""
    # A pass costs rows × terms², so the cap falls on very long tables.
    most_terms = min(_MOST_TERMS, (1e11 / max(rows, 1)) ** 0.5)
    higher = range(2, _MOST_DEGREE + 1) if numeric_inputs else ()
    return (1, *(degree for degree in higher if term_count(numeric_inputs, degree) <= most_terms))


def suited_fold_seeds(rows: int) -> tuple[int, ...]:
    """Return several seeds where the repeat of folds can sway the choice, and one otherwise."""
    return (0, 1, 2) if rows <= 2_000 else (0,)


def listed_alphas(grid: Grid) -> Vector | None:
    """Return the alphas that the user gave, or None if the data is to set them."""
    if isinstance(grid, LogRange):
        return np.geomspace(grid.min, grid.max, grid.count)
    return None if grid == "auto" else np.array(grid, dtype=np.float64)
