"""Generated tables: correlated columns, a sparse truth, and noise."""

import numpy as np
import pandas as pd


def generate(rows: int, columns: int, degree: int, seed: int = 0) -> pd.DataFrame:
    """Return columns x0, x1, ... whose neighbours correlate 0.5, and a target y with R² 0.8."""
    truth, random = np.random.default_rng(0), np.random.default_rng(seed + 1)
    x = random.standard_normal((columns, rows))
    for index in range(1, columns):
        x[index] = 0.5 * x[index - 1] + 0.75**0.5 * x[index]
    active = truth.choice(columns, min(20, max(2, columns // 3)), replace=False)
    signal = truth.standard_normal(len(active)) @ x[active]
    if degree > 1:
        for one, other in truth.choice(columns, (len(active), 2)):
            signal += 0.5 * truth.standard_normal() * x[one] * x[other]
    y = signal + 0.5 * signal.std() * random.standard_normal(rows)
    return pd.DataFrame(np.vstack([x, y]).T, columns=[*(f"x{i}" for i in range(columns)), "y"])
