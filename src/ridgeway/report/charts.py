"""The geometry of the page's charts. The template draws them as SVG.

SVG text is set by the browser, so any script shows properly, and there is no plotting
library to wait for on every run.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.sweep import Sweep

WIDTH, HEIGHT = 420, 280
LEFT, RIGHT, TOP, BOTTOM = 58, WIDTH - 14, 12, HEIGHT - 42


class Axis:
    def __init__(self, label: str, low: float, high: float, pixels: tuple[int, int]) -> None:
        margin = (high - low) * 0.04 or abs(low) * 0.1 or 1.0
        self.label, self.low, self.high, self._pixels = label, low - margin, high + margin, pixels

    def place(self, values: Vector) -> Vector:
        """Return pixels. Values far off the chart stop a little way beyond its edge."""
        shares = ((values - self.low) / (self.high - self.low)).clip(-5, 5)
        return np.asarray(self._pixels[0] + shares * (self._pixels[1] - self._pixels[0]))

    def ticks(self) -> list[tuple[float, str]]:
        rough = (self.high - self.low) / 5
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough * 0.9)
        values = step * np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1.0)
        return [(round(p, 1), _short(v)) for p, v in zip(self.place(values), values, strict=True)]


class AlphaAxis(Axis):
    """A log scale, with alpha 0 one step to the left of the smallest positive alpha."""

    def __init__(self, alphas: Vector) -> None:
        positive = np.log10(alphas[alphas > 0]) if alphas.any() else np.zeros(1)
        self._has_zero = not alphas.all()
        self._zero = float(positive.min() - max(1, np.ptp(positive) / 6))
        low = self._zero if self._has_zero else float(positive.min())
        super().__init__("alpha (log scale)", low, float(positive.max()), (LEFT, RIGHT))

    def place(self, values: Vector) -> Vector:
        return super().place(
            np.log10(values, out=np.full(len(values), self._zero), where=values > 0)
        )

    def ticks(self) -> list[tuple[float, str]]:
        first = math.ceil(self._zero + 0.9 if self._has_zero else self.low)
        powers = np.arange(first, math.floor(self.high) + 1.0)
        values = 10 ** powers[:: 1 + len(powers) // 7]
        if len(values) < 2:
            values = np.array(
                [float(f"{v:.2g}") for v in np.logspace(self.low, self.high, 7)[1::2]]
            )
        values = np.append(np.zeros(int(self._has_zero)), values)
        return [(round(p, 1), _short(v)) for p, v in zip(self.place(values), values, strict=True)]


@dataclass
class Chart:
    title: str
    x: Axis
    y: Axis
    # Each is (SVG path, CSS class), drawn in order.
    shapes: list[tuple[str, str]] = field(default_factory=list)
    # Each is (text, CSS class).
    legend: list[tuple[str, str]] = field(default_factory=list)

    def line(self, x: Vector, y: Vector, style: str, label: str = "") -> None:
        self._add("M" + "L".join(self._points(x, y)) + "h0", style, label)

    def dots(self, x: Vector, y: Vector, style: str, label: str = "") -> None:
        self._add("".join(f"M{point}h0" for point in self._points(x, y)), style, label)

    def upright(self, x: float, style: str, label: str) -> None:
        self.line(np.array([x, x]), np.array([self.y.low, self.y.high]), style, label)

    def _points(self, x: Vector, y: Vector) -> list[str]:
        return [f"{a:.1f} {b:.1f}" for a, b in zip(self.x.place(x), self.y.place(y), strict=True)]

    def _add(self, path: str, style: str, label: str) -> None:
        self.shapes.append((path, style))
        if label:
            self.legend.append((label, style))


def validation_chart(title: str, chosen: Sweep, others: Sequence[Sweep], unit: str) -> Chart:
    def errors(swept: Sweep) -> Vector:
        return np.array([swept.score(index).rmse for index in range(len(swept.alphas))])

    alphas, rmse = chosen.alphas, errors(chosen)
    se = np.array([chosen.score(index).se for index in range(len(alphas))])
    rivals = [errors(swept) for swept in others]
    # An overfitted end of the grid can be thousands of times worse; it runs off the chart.
    ceiling = 1.5 * max(rmse.min(), chosen.target_variance**0.5)
    lowest = min([(rmse - se)[np.argmin(rmse)], *(own.min() for own in rivals)])
    highest = max([(rmse + se).max(), *(own.min() for own in rivals)])
    y = Axis(f"validation RMSE{unit}", lowest, min(highest, ceiling), (BOTTOM, TOP))
    chart = Chart(title, AlphaAxis(alphas), y)
    band = np.append(alphas, alphas[::-1]), np.append(rmse - se, (rmse + se)[::-1])
    chart.line(*band, "band", "± 1 standard error")
    for index, swept in enumerate(others):
        chart.line(swept.alphas, rivals[index], f"thin c{1 + index % 11}", f"degree {swept.degree}")
    chart.line(alphas, rmse, "line c0", f"degree {chosen.degree}")
    best, one_se = alphas[chosen.pick("best")], alphas[chosen.pick("one_se")]
    chart.upright(best, "mark", f"best: {best:.3g}")
    chart.upright(one_se, "mark dashed", f"one_se: {one_se:.3g}")
    return chart


def path_chart(title: str, swept: Sweep, terms: Sequence[str], alpha: float) -> Chart:
    # Scaled by the coefficients near the choice, since unpenalised ones can be enormous.
    near = swept.traces[swept.alphas >= alpha / 100]
    y = Axis("standardised coefficient", near.min(initial=0), near.max(initial=0), (BOTTOM, TOP))
    chart = Chart(title, AlphaAxis(swept.alphas), y)
    for index, term in enumerate(swept.traced_terms):
        chart.line(swept.alphas, swept.traces[:, index], f"line c{index}", terms[term])
    chart.upright(alpha, "mark", "chosen")
    return chart


def scatter_charts(actual: Vector, predicted: Vector) -> list[Chart]:
    ends = np.array([min(actual.min(), predicted.min()), max(actual.max(), predicted.max())])
    across = Axis("predicted", ends[0], ends[1], (LEFT, RIGHT))
    fit = Chart("Predicted against actual", across, Axis("actual", ends[0], ends[1], (BOTTOM, TOP)))
    fit.dots(predicted, actual, "dots c0")
    fit.line(ends, ends, "mark")
    residuals = actual - predicted
    y = Axis("actual minus predicted", residuals.min(), residuals.max(), (BOTTOM, TOP))
    rest = Chart("Residuals", across, y)
    rest.dots(predicted, residuals, "dots c0")
    rest.line(ends, np.zeros(2), "mark")
    return [fit, rest]


def _short(value: float) -> str:
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1000 * size and round(value / size, 2) == round(value / size, 9):
            return f"{value / size:g}{suffix}"
    return f"{value + 0.0:.6g}"
