"""One record for each section of params.yaml. A key left out takes the default given here."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

from ridgeway import limits

Name: TypeAlias = Annotated[str, Meta(min_length=1)]
Names: TypeAlias = Annotated[tuple[Name, ...], Meta(description="a list of column names")]
Column: TypeAlias = Annotated[Name | None, Meta(description="a column name, or null")]
Share: TypeAlias = Annotated[float, Meta(gt=0, lt=1, description="a number between 0 and 1")]
Seed: TypeAlias = Annotated[int, Meta(ge=0, lt=2**32, description="a whole number, 0 or more")]
Alpha: TypeAlias = Annotated[float, Meta(ge=0, le=limits.MAGNITUDE)]
Positive: TypeAlias = Annotated[float, Meta(gt=0, le=limits.MAGNITUDE)]
Auto: TypeAlias = Literal["auto"]
DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]
Decimal: TypeAlias = Literal[".", ","]


class LogRange(Struct, frozen=True, forbid_unknown_fields=True):
    min: Positive
    max: Positive
    count: Annotated[int, Meta(ge=2, le=limits.ALPHAS)]

    def __post_init__(self) -> None:
        if self.min >= self.max:
            raise ValueError("min must be below max")


Grid: TypeAlias = Annotated[
    Annotated[tuple[Alpha, ...], Meta(min_length=1, max_length=limits.ALPHAS)] | LogRange | Auto,
    Meta(
        description=f"auto, a list of 1 to {limits.ALPHAS} numbers that are 0 or more, or "
        f"{{min, max, count}} with 0 < min < max and a count from 2 to {limits.ALPHAS}"
    ),
]


@dataclass(frozen=True)
class Reading:
    """How to read a file, where that cannot be inferred. These keys belong to `data`."""

    encoding: Annotated[Name | None, Meta(description="an encoding such as utf-8, or null")] = None
    separator: Annotated[
        Annotated[str, Meta(pattern=r"^(tab|\\t|[\t !#-/:-@\[-`{-~])\Z")] | None,
        Meta(description="one punctuation mark, tab, or null"),
    ] = None
    decimal: Annotated[Decimal | None, Meta(description="'.', ',' or null")] = None
    date_order: Annotated[DateOrder | None, Meta(description="dmy, mdy, ymd or null")] = None
    header_row: Annotated[
        Annotated[int, Meta(ge=1, le=10_000)] | None,
        Meta(description="a line from 1 to 10000, or null"),
    ] = None
    sheet: Annotated[Name | None, Meta(description="a sheet name, or null")] = None
    missing: Annotated[tuple[str, ...], Meta(description="a list of cell values")] = ()


@dataclass(frozen=True, kw_only=True)
class DataSettings(Reading):
    path: Annotated[Name, Meta(description="the path of a table")]
    target: Annotated[Name, Meta(description="the name of the column to predict")]
    features: Annotated[
        Annotated[tuple[Name, ...], Meta(min_length=1)] | Auto,
        Meta(description="auto, or a list of one or more column names"),
    ] = "auto"
    categorical: Names = ()
    unpenalized: Names = ()
    weight: Column = None
    max_levels: Annotated[
        int,
        Meta(
            ge=1,
            le=limits.KEPT_LEVELS,
            description=f"a whole number from 1 to {limits.KEPT_LEVELS}",
        ),
    ] = 100


@dataclass(frozen=True)
class OutlierSettings:
    z: Annotated[Positive | None, Meta(description="a number above 0, or null")] = None
    scope: Annotated[Literal["train", "all"], Meta(description="train or all")] = "train"


@dataclass(frozen=True)
class SplitSettings:
    method: Annotated[
        Literal["stable", "shuffle", "time", "column"],
        Meta(description="stable, shuffle, time or column"),
    ] = "stable"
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
