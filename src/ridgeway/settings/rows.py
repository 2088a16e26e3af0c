"""The `outliers` and `split` sections: which rows train, validate and test."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from ridgeway.runtime import limits
from ridgeway.settings.values import Auto, Column, Positive, Seed, Share


@dataclass(frozen=True)
class OutlierSettings:
    """Which rows are too extreme to train on."""

    z: Annotated[Positive | Auto | None, Meta(description="auto, a number above 0, or null")] = (
        "auto"
    )
    scope: Annotated[Literal["train", "all"], Meta(description="train or all")] = "train"


@dataclass(frozen=True)
class SplitSettings:
    """How the test rows are held back, and how the rest are cut into folds."""

    method: Annotated[
        Literal["auto", "stable", "content", "shuffle", "time", "column"],
        Meta(description="auto, stable, content, shuffle, time or column"),
    ] = "auto"
    column: Column = None
    test_value: Annotated[str | None, Meta(description="one cell value, or null")] = None
    seed: Seed = 0
    test_size: Share = 0.3
    folds: Annotated[
        Annotated[int, Meta(ge=2, le=limits.FOLDS)] | None,
        Meta(description=f"a whole number from 2 to {limits.FOLDS}, or null"),
    ] = 5
    fold_seeds: Annotated[
        Annotated[tuple[Seed, ...], Meta(min_length=1, max_length=limits.FOLD_SEEDS)] | Auto,
        Meta(description=f"auto, or a list of 1 to {limits.FOLD_SEEDS} whole numbers, 0 or more"),
    ] = "auto"
    validation_size: Share = 0.3
    first_fit: Annotated[
        Annotated[float, Meta(gt=0, lt=1)] | None,
        Meta(description="a number between 0 and 1, or null"),
    ] = 0.5
