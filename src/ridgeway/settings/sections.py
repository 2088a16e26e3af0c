"""The sections that shape the model, and all of params.yaml. A key left out takes its default."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from ridgeway.runtime import limits
from ridgeway.settings.data import DataSettings
from ridgeway.settings.rows import OutlierSettings, SplitSettings
from ridgeway.settings.values import Auto, Grid


@dataclass(frozen=True)
class TransformSettings:
    degrees: Annotated[
        Annotated[tuple[Annotated[int, Meta(ge=1, le=limits.DEGREE)], ...], Meta(min_length=1)]
        | Auto,
        Meta(description=f"auto, or a list of whole numbers from 1 to {limits.DEGREE}"),
    ] = "auto"
    clip: Annotated[
        Annotated[float, Meta(ge=0, lt=0.5)] | None,
        Meta(description="a number from 0 to below 0.5, or null"),
    ] = 0.005
    target: Annotated[Literal["identity", "log"], Meta(description="identity or log")] = "identity"


@dataclass(frozen=True)
class RidgeSettings:
    alphas: Grid = "auto"


@dataclass(frozen=True)
class SelectSettings:
    rule: Annotated[Literal["best", "one_se"], Meta(description="best or one_se")] = "best"
    refit: Annotated[bool, Meta(description="true or false")] = True


@dataclass(frozen=True)
class LassoSettings:
    alphas: Grid = "auto"
    l1_ratios: Annotated[
        tuple[Annotated[float, Meta(ge=1e-6, le=1)], ...],
        Meta(
            max_length=limits.L1_RATIOS,
            description=f"a list of up to {limits.L1_RATIOS} numbers from 1e-6 to 1",
        ),
    ] = (1.0, 0.5)


@dataclass(frozen=True)
class Settings:
    data: DataSettings
    outliers: OutlierSettings
    split: SplitSettings
    transform: TransformSettings
    ridge: RidgeSettings
    select: SelectSettings
    lasso: LassoSettings
