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


def curved(rows: int, columns: int = 12, seed: int = 0, signal: float = 1.0) -> pd.DataFrame:
    """Return uniform columns, and a target with a peak, a step, a bend, a product and noise 1."""
    random = np.random.default_rng(seed)
    x = random.random((columns, rows))
    truth = 4 * np.exp(-30 * (x[0] - 0.4) ** 2) + 2 * (x[1] > 0.7) + 3 * np.sqrt(x[2])
    truth += 4 * np.sin(3 * x[2] * x[3]) + np.linspace(0, 1, columns) @ x
    frame = pd.DataFrame(x.T).add_prefix("x")
    return frame.assign(y=signal * truth + random.standard_normal(rows))


def with_levels(rows: int, columns: int, levels: int) -> pd.DataFrame:
    """Return columns of levels, some far commoner than others, three numbers, and their sum."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.standard_normal((rows, 3))).add_prefix("x")
    target = frame.sum(axis=1) + random.standard_normal(rows)
    names = [f"level {number}" for number in range(levels)]
    for column in range(columns):
        codes = (levels * random.random(rows) ** 1.5).astype(int)
        frame[f"kind{column}"] = pd.Categorical.from_codes(codes, names)
        target += random.normal(0, 0.5, levels)[codes]
    return frame.assign(y=target)
