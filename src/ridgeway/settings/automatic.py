"""What `auto` means for a table of a given size. `init` writes the same choices out."""

import numpy as np

from ridgeway.numerics.arrays import Vector
from ridgeway.settings.values import Grid, LogRange


def suited_fold_seeds(rows: int) -> tuple[int, ...]:
    """Return several seeds where the repeat of folds can sway the choice, and one otherwise."""
    return (0, 1, 2) if rows <= 2_000 else (0,)


def listed_alphas(grid: Grid) -> Vector | None:
    """Return the alphas that the user gave, or None if the data is to set them."""
    if isinstance(grid, LogRange):
        return np.geomspace(grid.min, grid.max, grid.count)
    return None if grid == "auto" else np.array(grid, dtype=np.float64)
