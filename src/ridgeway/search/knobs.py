"""The numbers that tune the search."""

from typing import Any

K: dict[str, Any] = dict(  # noqa: C408
    cs=4.0,
    cr=1.5,
    cross=2.0,
    ir=1.25,
    prune=0.1,
    budget=1000,
    rounds=2,
    gain=2.5,
    f0=4,
    f1=2,
    cap=8.0,
    top=20,
    robust=0.7,
    cb=0.25,
    per=1.0,
    one=3000,
    share=0.5,
    least=16,
    heads=6,
    mf=48,
    kn=48,
    kc=0.6,
    pool=0.5,
    refine=8,
    tol=0.03,
    ratio=150,
    pprune=0.01,
)
K["is"] = 3.0
