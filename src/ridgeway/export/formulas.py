"""A model's expression as spreadsheet formulas, one short step to a column.

Lookups and sums are over ranges, so no formula comes near Excel's limits on length and nesting.
"""

from collections.abc import Sequence
from itertools import product
from math import log
from typing import TypeAlias

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from ridgeway.export.spellings import gap_numbers, level_spellings, lower
from ridgeway.model.encoding import CALENDAR, MISSING_LEVEL, Category
from ridgeway.model.expression import Gaps, Knots, Part, Polynomial, Products, Slots, Table
from ridgeway.model.fitted import Model
from ridgeway.numerics.polynomial import monomials, term_names
from ridgeway.numerics.target_scale import CEILING
from ridgeway.table.parsing.day_numbers import SERIAL_OF_1970
from ridgeway.table.parsing.text_cells import MISSING_MARKERS
from ridgeway.table.schema import FALSE, TRUE

Cell: TypeAlias = str | float

# Stands for the row number in a formula.
ROW = "\0"
_CALENDAR_PARTS = {"weekday": "WEEKDAY({},2)-1", "month": "MONTH({})-1", "hour": "HOUR({})"}


class Sheet:
    """A sheet of the model's numbers, which grows downwards."""

    def __init__(self, name: str, *header: str) -> None:
        self.name, self.header = name, header
        self.rows: list[Sequence[Cell]] = []

    def add(self, rows: Sequence[Sequence[Cell]]) -> list[str]:
        """Add rows, and return the range that they take in each column."""
        first, last = len(self.rows) + 2, len(self.rows) + 1 + len(rows)
        self.rows += rows
        letters = map(xl_col_to_name, range(len(self.header)))
        return [
            f"{self.name}!${own}${first}" + f":${own}${last}" * (last > first) for own in letters
        ]


class Formulas:
    """`prediction`, the `steps` that lead to it as (title, formula), and the numbers they read."""

    def __init__(self, model: Model) -> None:
        self._model, self._encoding = model, model.encoding
        self._inputs = Sheet("Inputs", "input", "fill", "clip low", "clip high", "mean", "scale")
        self._terms = Sheet("Terms", "term", "coefficient")
        self._levels = Sheet("Levels", "column", "level", "number")
        self._knots = Sheet("Knots", "column", "knot")
        self._tables = Sheet("Tables", "effect", "at", "value")
        self._gaps = Sheet("Gaps", "column", "means missing")
        markers = dict.fromkeys(map(lower, (*model.reading.missing, *MISSING_MARKERS)))
        self._markers = self._gaps.add([("(any of numbers)", own) for own in markers])[1]
        self.steps: list[tuple[str, str]] = []
        self._known: dict[object, str] = {}
        self._knot_places: dict[object, tuple[str, str]] = {}
        self._cells = {
            name: f"Predict!{xl_col_to_name(place)}{ROW}"
            for place, name in enumerate(model.encoding.columns)
        }
        self.prediction = self._prediction()
        sheets = self._inputs, self._terms, self._levels, self._knots, self._tables, self._gaps
        self.sheets = [sheet for sheet in sheets if sheet.rows]

    def _step(self, title: str, formula: str) -> str:
        """Return the cell that holds this formula, adding a column if it is new."""
        if formula not in self._known:
            self._known[formula] = f"Steps!{xl_col_to_name(len(self.steps))}{ROW}"
            self.steps.append((title, formula))
        return self._known[formula]

    def _run(self, steps: Sequence[tuple[str, str]]) -> str:
        """Add steps side by side, and return their range."""
        first = xl_col_to_name(len(self.steps))
        self.steps += steps
        return f"Steps!{first}{ROW}:{xl_col_to_name(len(self.steps) - 1)}{ROW}"

    def _constant(self, name: str, value: float) -> str:
        return self._terms.add([(name, value)])[1]

    def _prediction(self) -> str:
        expression = self._model.expression
        terms = [("(intercept)", self._constant("(intercept)", expression.intercept))]
        terms += [term for part in expression.parts for term in self._part(part)]
        value, trend = f"SUM({self._run(terms)})", "0"
        if expression.bounds:
            low, high = map(self._constant, ("(lower bound)", "(upper bound)"), expression.bounds)
            value = f"MIN(MAX({value},{low}),{high})"
        if expression.trend and expression.trend.coef.any():
            trend = self._step("(trend past the last date)", self._part(expression.trend)[0][1])
            value = f"{value}+{trend}"
        if expression.target_scale == "log":
            factor = self._constant("(factor after exp)", expression.smearing)
            value = f"{factor}*EXP(MIN({value},{log(CEILING / expression.smearing)!r}))"
        elif expression.target_scale == "sqrt":
            factor = self._constant("(factor after squaring)", expression.smearing)
            value = f"{factor}*MAX({value},0)^2"
        if expression.floor is not None:
            floor = self._constant("(floor)", expression.floor)
            value = f"MAX({value},{floor}{f'+MIN({trend},0)' * expression.floor_follows_trend})"
        return value

    def _part(self, part: Part) -> list[tuple[str, str]]:
        """Return the title and formula of each term that a part adds to the sum."""
        match part:
            case Table():
                return [self._table(part)]
            case Polynomial():
                return self._polynomial(part)
            case Products():
                return self._products(part)
            case Gaps():
                names = [self._encoding.inputs[index] for index in part.inputs]
                return [
                    self._term(f"{name}=(missing)", coef, f"IF({self._is_gap(name)},1,0)")
                    for name, coef in zip(names, part.coef, strict=True)
                    if coef
                ]

    def _term(self, name: str, coef: float, factor: str) -> tuple[str, str]:
        return name, f"{self._constant(name, coef)}*{factor}"

    def _polynomial(self, part: Polynomial) -> list[tuple[str, str]]:
        variables = []
        for own, index in enumerate(part.inputs):
            name, fill = self._encoding.inputs[index], self._encoding.fill[index]
            limits = [side[own] for side in part.limits] if part.limits else ["", ""]
            row = (name, fill, *limits, part.mean[own], part.scale[own])
            _, fill, low, high, mean, scale = self._inputs.add([row])
            self._known.setdefault(("fill", index), fill)
            value = f"MIN(MAX({self._filled(index)},{low}),{high})" if part.limits else None
            variable = f"({value or self._filled(index)}-{mean})/{scale}"
            is_shared = part.degree > 1
            variables.append(self._step(f"{name}, scaled", variable) if is_shared else variable)
        names = term_names([self._encoding.inputs[index] for index in part.inputs], part.degree)
        return [
            self._term(name, coef, "*".join(variables[own] for own in term))
            for name, term, coef in zip(
                names, monomials(len(variables), part.degree), part.coef, strict=True
            )
            if coef
        ]

    def _products(self, part: Products) -> list[tuple[str, str]]:
        factors = [self._table(factor, "factor of ") for factor in part.factors]
        cells = [f"{xl_col_to_name(len(self.steps) + own)}{ROW}" for own in range(len(factors))]
        self._run(factors)
        names = [self._name(factor.axes[0]) for factor in part.factors]
        terms = []
        for name, cell, row in zip(names, cells, part.coef, strict=True):
            partners = [
                self._term(f"{name} × {names[other]}", row[other], cells[other])[1]
                for other in np.flatnonzero(row)
            ]
            if partners:
                terms.append((f"products of {name}", f"{cell}*({'+'.join(partners)})"))
        return terms

    def _table(self, table: Table, prefix: str = "") -> tuple[str, str]:
        title = prefix + " × ".join(map(self._name, table.axes))
        labels = product(*map(self._labels, table.axes, table.values.shape))
        pairs = zip(labels, table.values.flat, strict=True)
        values = self._tables.add([(title, ", ".join(at), value) for at, value in pairs])[2]
        stride, offsets, between = table.values.size, [], []
        for axis, size in zip(table.axes, table.values.shape, strict=True):
            stride //= size
            below, share = self._place(axis)
            offsets.append(f"{below}*{stride}" if stride > 1 else below)
            if share:
                between.append((stride, share))
        cell = "+".join(offsets)

        def blend(offset: int, axes: list[tuple[int, str]]) -> str:
            if not axes:
                return f"INDEX({values},{cell}+{offset + 1})"
            (stride, share), *rest = axes
            return f"((1-{share})*{blend(offset, rest)}+{share}*{blend(offset + stride, rest)})"

        return title, blend(0, between)

    def _name(self, axis: Knots | Slots) -> str:
        if isinstance(axis, Knots):
            return self._encoding.inputs[axis.input]
        return self._encoding.categories[axis.category].name

    def _labels(self, axis: Knots | Slots, size: int) -> list[str]:
        if isinstance(axis, Knots):
            if self._name(axis) in self._encoding.dates:
                return [str(np.datetime64(int(day // 1), "D")) for day in axis.knots]
            return [f"{knot:.6g}" for knot in axis.knots]
        labels, counts = ["(any other)"] * size, np.bincount(axis.slots, minlength=size)
        for level, slot in zip(
            self._encoding.categories[axis.category].levels, axis.slots, strict=False
        ):
            labels[slot] = (level or "(missing)") if counts[slot] == 1 else "(the rest)"
        return labels

    def _place(self, axis: Knots | Slots) -> tuple[str, str | None]:
        """Return the cell with a row's slot or lower knot, from 0, and its share of the way on."""
        name = self._name(axis)
        if isinstance(axis, Slots):
            code = self._code(self._encoding.categories[axis.category])
            if np.array_equal(axis.slots, np.arange(len(axis.slots))):
                return code, None
            rows = [(f"{name}, grouped", *pair) for pair in enumerate(axis.slots.tolist())]
            return self._step(
                f"{name}, group", f"INDEX({self._levels.add(rows)[2]},{code}+1)"
            ), None
        key = axis.input, axis.knots.tobytes()
        if key not in self._knot_places:
            knots = self._knots.add([(name, knot) for knot in axis.knots])[1]
            value = f"MIN(MAX({self._filled(axis.input)},MIN({knots})),MAX({knots}))"
            found = f"MIN(MATCH({value},{knots},1),{len(axis.knots) - 1})-1"
            below = self._step(f"{name}, knot below", found)
            low, high = (f"INDEX({knots},{below}+{step})" for step in (1, 2))
            share = self._step(f"{name}, share to next", f"({value}-{low})/({high}-{low})")
            self._knot_places[key] = below, share
        return self._knot_places[key]

    def _code(self, category: Category) -> str:
        """Return the cell with the level's position. One past the last is any other value."""
        key = category.column, category.part
        if key not in self._known:
            self._known[key] = self._step(f"{category.name}, level", self._lookup(category))
        return self._known[key]

    def _lookup(self, category: Category) -> str:
        name, levels, other = category.column, category.levels, len(category.levels)
        if not category.part and not category.has_numeric_levels:
            spellings = level_spellings(self._model, category).items()
            _, keys, codes = self._levels.add([(name, *pair) for pair in spellings])
            text = self._trimmed(name)
            value = (
                self._step(f"{name}, lower case", f"LOWER({text})")
                if category.ignores_case
                else text
            )
            # EXACT, since the lookup functions ignore case and take * for a wildcard.
            return f"{other}+SUMPRODUCT(EXACT({keys},{value})*({codes}-{other}))"
        value = self._number(name)
        if category.part:
            value = _CALENDAR_PARTS[category.part].format(value)
        else:
            value = f"IFERROR({value},{self._cells[name]})"
        read = CALENDAR[category.part].index if category.part else float
        rows = [(category.name, read(level), code) for code, level in enumerate(levels) if level]
        blank, known = levels.index(MISSING_LEVEL) if MISSING_LEVEL in levels else other, str(other)
        if rows:
            _, keys, codes = self._levels.add(rows)
            known = (
                f"{other}+SUMPRODUCT(({keys}={self._step(category.name, value)})*({codes}-{other}))"
            )
        return f"IF({self._is_gap(name)},{blank},{known})"

    def _trimmed(self, name: str) -> str:
        """Return a cell without the spaces at its ends. TRIM would also close up inner ones."""
        spaced = cell = self._cells[name]
        for space in ("CHAR(9)", "CHAR(10)", "CHAR(13)", '"\u00a0"', '"\u3000"'):
            spaced = f'SUBSTITUTE({spaced},{space}," ")'
        spaced = self._step(f"{name}, plain spaces", spaced)
        first, letter = f"FIND(LEFT(TRIM({spaced})),{spaced})", f"RIGHT(TRIM({spaced}))"
        # The last letter's last occurrence becomes a tab, of which `spaced` has no other.
        count = f'(LEN({spaced})-LEN(SUBSTITUTE({spaced},{letter},"")))/LEN({letter})'
        last = f"FIND(CHAR(9),SUBSTITUTE({spaced},{letter},CHAR(9),{count}))"
        trimmed = f'IF(TRIM({spaced})="","",MID({cell},{first},{last}-{first}+LEN({letter})))'
        return self._step(f"{name}, trimmed", trimmed)

    def _is_gap(self, name: str) -> str:
        """Return the test for a gap among numbers, dates or booleans."""
        cell = self._cells[name]
        tests = [f'TRIM({cell})=""', f"SUMPRODUCT(1*EXACT({self._markers},LOWER(TRIM({cell}))))>0"]
        if name not in self._encoding.booleans and (codes := gap_numbers(self._model, name)):
            if ("codes", name) not in self._known:
                self._known["codes", name] = self._gaps.add([(name, code) for code in codes])[1]
            tests.append(f"ISNUMBER(MATCH({cell}+0,{self._known['codes', name]},0))")
        return f"OR({','.join(tests)})"

    def _number(self, name: str) -> str:
        """Return a cell as a number. Adding 0 makes an error of text, which MIN would pass over."""
        cell = self._cells[name]
        if name in self._encoding.booleans:
            true, false = (
                f'ISNUMBER(FIND("|"&LOWER(TRIM({cell}))&"|","|{"|".join(words)}|"))'
                for words in (TRUE, FALSE)
            )
            return f"IF({true},1,IF({false},0,{cell}+0))"
        if name in self._model.reading.number_dates:
            return self._step(f"{name}, as a date", _date_of_number(f"({cell}+0)"))
        return f"{cell}+0"

    def _filled(self, index: int) -> str:
        name = self._encoding.inputs[index]
        if ("fill", index) not in self._known:
            row = (name, self._encoding.fill[index], "", "", "", "")
            self._known["fill", index] = self._inputs.add([row])[1]
        value = self._number(name) + f"-{SERIAL_OF_1970}" * (name in self._encoding.dates)
        return self._step(name, f"IF({self._is_gap(name)},{self._known['fill', index]},{value})")


def _date_of_number(number: str) -> str:
    """Return the serial day for a serial day, 202401, 20240131, Unix seconds or 20240131093000."""

    def date(unit: float) -> str:
        year, month, day = (f"INT({number}/{unit * size:.0f})" for size in (1e4, 1e2, 1))
        return f"DATE({year},{month}-100*{year},{day}-100*{month})"

    month = f"DATE(INT({number}/100),MOD({number},100),1)"
    digits = ",".join(f'MID(TEXT({number},"0"),{at},2)' for at in (9, 11, 13))
    long = f"IF({number}<1E10,{number}/86400+{SERIAL_OF_1970},{date(1e6)}+TIME({digits}))"
    return f"IF({number}<1E5,{number},IF({number}<1E6,{month},IF({number}<1E8,{date(1)},{long})))"
