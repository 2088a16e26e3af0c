"""The sections that shape the model, and all of params.yaml. A key left out takes its default."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from msgspec import Meta

from ridgeway.runtime import limits
from ridgeway.settings.data import DataSettings
from ridgeway.settings.rows import OutlierSettings, SplitSettings
from ridgeway.settings.values import Auto, Grid, Name, Names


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
    target: Annotated[
        Literal["auto", "identity", "sqrt", "log"], Meta(description="auto, identity, sqrt or log")
    ] = "auto"
    floor: Annotated[
        Annotated[float, Meta(ge=-limits.MAGNITUDE, le=limits.MAGNITUDE)] | Auto | None,
        Meta(description="auto, a number, or null"),
    ] = "auto"


@dataclass(frozen=True)
class EffectSettings:
    """Which curves and interactions to fit, and what limits to put on columns' effects."""

    curves: Annotated[
        tuple[Name, ...] | Auto, Meta(description="auto, or a list of column names")
    ] = "auto"
    interactions: Annotated[
        tuple[Annotated[tuple[Name, ...], Meta(min_length=2, max_length=3)], ...] | Auto,
        Meta(description="auto, or a list of lists of two or three column names, as in [[a, b]]"),
    ] = "auto"
    increasing: Names = ()
    decreasing: Names = ()
    penalty_factors: Annotated[
        dict[Name, Annotated[float, Meta(ge=0, le=1e6)]],
        Meta(description="a number from 0 to 1e6 for each column named, as in {area: 0.5}"),
    ] = field(default_factory=dict)


@dataclass(frozen=True)
class RidgeSettings:
    alphas: Grid = "auto"


@dataclass(frozen=True)
class SelectSettings:
    rule: Annotated[Literal["best", "one_se"], Meta(description="best or one_se")] = "best"
    refit: Annotated[bool, Meta(description="true or false")] = True
    family: Annotated[
        Literal["auto", "linear", "ridge", "lasso", "elastic_net"],
        Meta(description="auto, linear, ridge, lasso or elastic_net"),
    ] = "auto"
    max_columns: Annotated[
        Annotated[int, Meta(ge=1)] | None, Meta(description="a whole number, 1 or more, or null")
    ] = None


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
    relax: Annotated[bool, Meta(description="true or false")] = False


@dataclass(frozen=True)
class Settings:
    data: DataSettings
    outliers: OutlierSettings
    split: SplitSettings
    transform: TransformSettings
    effects: EffectSettings
    ridge: RidgeSettings
    select: SelectSettings
    lasso: LassoSettings
