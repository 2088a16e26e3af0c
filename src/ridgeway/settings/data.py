"""The `data` section: where the table is, how to read it, and what its columns are for."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta

from ridgeway.runtime import limits
from ridgeway.settings.values import Auto, Column, Name, Names

DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]
Decimal: TypeAlias = Literal[".", ","]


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
    """The table, and what its columns are for."""

    path: Annotated[Name, Meta(description="the path of a table")]
    target: Annotated[Name, Meta(description="the name of the column to predict")]
    features: Annotated[
        Annotated[tuple[Name, ...], Meta(min_length=1)] | Auto,
        Meta(description="auto, or a list of one or more column names"),
    ] = "auto"
    categorical: Names = ()
    numeric: Names = ()
    unpenalized: Names = ()
    weight: Column = None
    max_levels: Annotated[
        Annotated[int, Meta(ge=1, le=limits.KEPT_LEVELS)] | Auto,
        Meta(description=f"auto, or a whole number from 1 to {limits.KEPT_LEVELS}"),
    ] = "auto"
