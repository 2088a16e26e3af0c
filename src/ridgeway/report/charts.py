"""A chart's geometry. The templates draw it as SVG.

SVG text is set by the browser, so any script shows properly, and there is no plotting
library to wait for on every run.
"""

from dataclasses import dataclass, field

import numpy as np

from ridgeway.numerics.arrays import Vector
from ridgeway.report.axes import BOTTOM, Axis

# How high the bars that show where the rows lie may rise, in pixels.
_BARS = 26


@dataclass
class Chart:
    """Shapes on two axes. A style is one or more CSS classes."""

    title: str
    x: Axis
    y: Axis
    # Each is (SVG path, style), drawn in order.
    shapes: list[tuple[str, str]] = field(default_factory=list)
    # Each is (text, style).
    legend: list[tuple[str, str]] = field(default_factory=list)

    def line(self, x: Vector, y: Vector, style: str, label: str = "") -> None:
        """Join the points."""
        self._add("M" + "L".join(self._points(x, y)) + "h0", style, label)

    def dots(self, x: Vector, y: Vector, style: str) -> None:
        """Mark each point."""
        self._add("".join(f"M{point}h0" for point in self._points(x, y)), style, "")

    def band(self, x: Vector, low: Vector, high: Vector, label: str = "") -> None:
        """Shade the area between two lines."""
        self.line(np.append(x, x[::-1]), np.append(low, high[::-1]), "band", label)

    def upright(self, x: float, style: str, label: str) -> None:
        """Draw a line from the bottom to the top."""
        self.line(np.array([x, x]), np.array([self.y.low, self.y.high]), style, label)

    def bars(self, x: Vector, amounts: Vector) -> None:
        """Stand small bars on the bottom edge, on a scale of their own. None above 0 vanishes."""
        heights = np.maximum(_BARS * amounts / amounts.max(), 1)
        bars = zip(self.x.place(x)[amounts > 0], heights[amounts > 0], strict=True)
        self._add("".join(f"M{at:.1f} {BOTTOM}v-{up:.1f}" for at, up in bars), "bars", "")

    def _points(self, x: Vector, y: Vector) -> list[str]:
        return [f"{a:.1f} {b:.1f}" for a, b in zip(self.x.place(x), self.y.place(y), strict=True)]

    def _add(self, path: str, style: str, label: str) -> None:
        self.shapes.append((path, style))
        if label:
            self.legend.append((label, style))
