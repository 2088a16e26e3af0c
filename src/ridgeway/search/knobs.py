"""The numbers that tune the search."""

from typing import Any

K: dict[str, Any] = dict(  # noqa: C408
    cs=4.0,
    cr=1.5,
    cross=1.5,
    ir=1.0,
    prune=0.01,
    budget=1000,
    rounds=2,
    gain=3.0,
    f0=3,
    f1=2,
    cap=4.0,
    top=24,
    robust=1.0,
    cb=0.4,
    per=1.0,
    one=3000,
    share=0.5,
    least=16,
    heads=6,
    keep=-1e9,
    ratio=150,
    pprune=0.01,
)
K["is"] = 3.0
