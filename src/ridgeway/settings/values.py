"""The kinds of value that a key can take. Each description finishes the words "must be"."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

from ridgeway.runtime import limits

Name: TypeAlias = Annotated[str, Meta(min_length=1)]
Names: TypeAlias = Annotated[tuple[Name, ...], Meta(description="a list of column names")]
Column: TypeAlias = Annotated[Name | None, Meta(description="a column name, or null")]
Share: TypeAlias = Annotated[float, Meta(gt=0, lt=1, description="a number between 0 and 1")]
Seed: TypeAlias = Annotated[int, Meta(ge=0, lt=2**32, description="a whole number, 0 or more")]
Alpha: TypeAlias = Annotated[float, Meta(ge=0, le=limits.MAGNITUDE)]
Positive: TypeAlias = Annotated[float, Meta(gt=0, le=limits.MAGNITUDE)]
Auto: TypeAlias = Literal["auto"]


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
