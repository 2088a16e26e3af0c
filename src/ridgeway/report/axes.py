"""The axes of a chart: from values to pixels, with ticks at round values."""

import math
from collections.abc import Sequence

import numpy as np

from ridgeway.numerics.arrays import Vector
from ridgeway.report.wording import date_text

WIDTH, HEIGHT = 360, 240
LEFT, RIGHT, TOP, BOTTOM = 60, WIDTH - 16, 8, HEIGHT - 40
ACROSS, UP = (LEFT, RIGHT), (BOTTOM, TOP)


class Axis:
    """A linear scale, with a small margin past both ends."""

    def __init__(self, label: str, low: float, high: float, pixels: tuple[int, int]) -> None:
        margin = (high - low) * 0.04 if high - low > 1e-12 * abs(low) else abs(low) * 0.1 or 1.0
        self.label, self.low, self.high, self._pixels = label, low - margin, high + margin, pixels

    def place(self, values: Vector) -> Vector:
        """Return pixels. Values far off the chart stop a little way beyond its edge."""
        shares = ((values - self.low) / (self.high - self.low)).clip(-5, 5)
        return np.asarray(self._pixels[0] + shares * (self._pixels[1] - self._pixels[0]))

    def ticks(self) -> list[tuple[float, str]]:
        """Return each tick's pixel and text."""
        values, texts = self._marks()
        return list(zip(self.place(values).round(1).tolist(), texts, strict=True))

    def _marks(self) -> tuple[Vector, list[str]]:
        rough = (self.high - self.low) / 5
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough * 0.9)
        values = step * np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1.0)
        return values, _short(values)


class DateAxis(Axis):
    """Days since 1970, with ticks at whole years, months, days or hours."""

    def _marks(self) -> tuple[Vector, list[str]]:
        ends = (np.array([self.low, self.high]) * 86_400).astype("datetime64[s]")
        for unit in "YMDh":
            first, last = ends.astype(f"datetime64[{unit}]")
            if len(marks := np.arange(first + 1, last + 1)) >= 2:
                break
        marks = marks[:: 1 + (len(marks) - 1) // {"Y": 6, "M": 4, "D": 3, "h": 2}[unit]]
        days = marks.astype("datetime64[s]").astype(np.float64) / 86_400
        texts = [date_text(day) for day in days] if unit == "h" else [str(own) for own in marks]
        return days, texts


class NamedAxis(Axis):
    """Places 0, 1, 2, ..., each with a short name such as a weekday's."""

    def __init__(self, label: str, names: Sequence[str]) -> None:
        super().__init__(label, -0.3, len(names) - 0.7, ACROSS)
        self._names = names

    def _marks(self) -> tuple[Vector, list[str]]:
        step = 1 + (len(self._names) - 1) // 8
        return np.arange(0.0, len(self._names), step), list(self._names[::step])


class AlphaAxis(Axis):
    """A log scale, with alpha 0 one step to the left of the smallest positive alpha."""

    def __init__(self, alphas: Vector) -> None:
        positive = np.log10(alphas[alphas > 0]) if alphas.any() else np.zeros(1)
        self._has_zero = not alphas.all()
        self._zero = float(positive.min() - max(1, np.ptp(positive) / 6))
        low = self._zero if self._has_zero else float(positive.min())
        super().__init__("alpha (log scale)", low, float(positive.max()), ACROSS)

    def place(self, values: Vector) -> Vector:
        return super().place(
            np.log10(values, out=np.full(len(values), self._zero), where=values > 0)
        )

    def _marks(self) -> tuple[Vector, list[str]]:
        first = math.ceil(self._zero + 0.9 if self._has_zero else self.low)
        powers = np.arange(first, math.floor(self.high) + 1.0)
        values = 10 ** powers[:: 1 + len(powers) // 6]
        if len(values) < 2:
            values = np.array(
                [float(f"{v:.2g}") for v in np.logspace(self.low, self.high, 7)[1::2]]
            )
        values = np.append(np.zeros(int(self._has_zero)), values)
        return values, [_short(own)[0] for own in values[:, None]]


def _short(values: Vector) -> list[str]:
    """Return ticks' texts, all with the same suffix. Years and the like get none."""
    largest = np.abs(values).max()
    for size, suffix, least in ((1e9, "B", 1e9), (1e6, "M", 1e6), (1e3, "k", 1e4)):
        if least <= largest < 1000 * size and (values.round(3) % (size / 100) == 0).all():
            return [f"{value / size:g}{suffix}" if value else "0" for value in values]
    return [f"{value + 0.0:.12g}" for value in values]
