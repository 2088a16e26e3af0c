"""What `split.method: auto` means for a table, and the question that a split's test answers."""

from dataclasses import replace

import numpy as np

from ridgeway.runtime.errors import quoted
from ridgeway.runtime.records import record
from ridgeway.settings.rows import SplitSettings
from ridgeway.steps.helpers.rows.copies import has_copies
from ridgeway.steps.helpers.rows.date_order import first_rows, ordering_date, usable_dates
from ridgeway.steps.helpers.rows.groups import Groups, groups_of
from ridgeway.table.arrow import numbers
from ridgeway.table.inference.column_uses import AN_ID
from ridgeway.table.partitions import Table

_LEAST_GROUPS = 30


@record
class SplitChoice:
    """The settings of the split, with a method other than `auto`."""

    settings: SplitSettings
    # The groups of `settings.column`, if they had to be counted to choose it.
    groups: Groups | None = None


def choose_split(table: Table, given: SplitSettings) -> SplitChoice:
    """Return the first split that fits: by a repeating ID, time, a unique ID, content or row.

    It looks at IDs and dates, and at the target only to tell whether rows are copies.
    """
    if given.method != "auto":
        return SplitChoice(given)
    stable = replace(given, method="stable")
    if given.column is not None:
        return SplitChoice(stable)

    dates = usable_dates(table, given.test_size)
    time = ordering_date(table, list(dates))
    roles = table.schema.roles
    ids = {name: groups_of(table, name) for name in roles.ids}
    # Groups are often nested, and keeping the largest whole keeps the others whole too.
    for name in sorted(ids, key=lambda name: ids[name].count):
        if ids[name].repeats and ids[name].count >= _LEAST_GROUPS:
            # IDs that are followed throughout make a table for forecasts, however it is sorted.
            followed = (
                date
                for date in ([time] if time else dates)
                if _span_the_period(groups_of(table, name, date))
            )
            if date := next(followed, None):
                time = date
            # An ID that is a feature stands for levels, such as stores, that new rows will share.
            elif name not in roles.features:
                return SplitChoice(replace(stable, column=name), ids[name])
    if time:
        folds = given.folds and min(given.folds, dates[time])
        return SplitChoice(replace(given, method="time", column=time, folds=folds))
    keys = [
        name
        for name, own in ids.items()
        if name not in roles.features and not own.repeats and own.present > table.schema.rows / 2
    ]
    if not keys:
        return SplitChoice(replace(given, method="content") if has_copies(table) else stable)
    key = min(keys, key=lambda name: _counts_rows(table, name))
    return SplitChoice(replace(stable, column=key), ids[key])


def followed_ids(table: Table) -> list[str]:
    """Return the unused IDs that the table follows through time, so that later rows share them."""
    schema, roles = table.schema, table.schema.roles
    if "date" not in schema.kinds.values():
        return []
    unused = [name for name in roles.ids if roles.left_out.get(name) == AN_ID]
    recurring = [name for name in unused if groups_of(table, name).count <= roles.max_levels]
    split = choose_split(table, SplitSettings()).settings if recurring else None
    if split is None or split.method != "time":
        return []
    return [name for name in recurring if _span_the_period(groups_of(table, name, split.column))]


def _span_the_period(groups: Groups) -> bool:
    """Tell whether most groups have dates over more than half of the table's period."""
    period = np.fmax.reduce(groups.high) - np.fmin.reduce(groups.low)
    return bool(np.mean(groups.high - groups.low > period / 2) > 0.5)


def _counts_rows(table: Table, name: str) -> bool:
    """Tell whether an ID is 1, 2, 3, ..., which may be numbered anew when a row is inserted."""
    if table.schema.kinds[name] != "number":
        return False
    return bool(np.all(np.diff(numbers(first_rows(table, [name]), [name])[0]) == 1))


def question_of(split: SplitSettings, is_grouped: bool) -> str:
    """Say what the test rows can tell, and how to ask the other question."""
    column = quoted(split.column)
    mixed = "set split.method to stable and split.column to null"
    if split.method == "column":
        return (
            f"The test asks how well the model does on the rows whose {column} is "
            f"{quoted(split.test_value)}; to ask about new rows in general, {mixed}, and "
            "split.test_value too."
        )
    if split.method == "time":
        return (
            f"The test asks how well the model does on later rows, by {column}; to ask about "
            f"other rows of the same period, {mixed}."
        )
    if split.method == "content":
        return (
            "The test asks how well the model does on rows that it has no copy of, so rows with "
            "the same features stay together; to let them part, set split.method to stable."
        )
    if is_grouped:
        return (
            f"The test asks how well the model does on a new {column}, so each one's rows stay "
            f"together; to ask about more rows of known ones, {mixed}."
        )
    picked = f", picked by {column}" if split.column else ""
    return (
        f"The test asks how well the model does on new rows like these{picked}; to ask about new "
        "groups or later rows, set split.method to stable or time, and name the ID or the date in "
        "split.column."
    )
