"""Draws shapes.svg for methods.md from three real fits. Run `python docs/draw_shapes.py`."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from ridgeway.api import fit

_WIDTH, _HEIGHT, _DOTS = 300, 290, 300
_COLOURS = {"weekday": "#1b6cb0", "weekend": "#d4700f"}
_SHAPES = {
    "Straight": {"curves": [], "interactions": []},
    "Curves": {"interactions": []},
    "Interactions": {},
}


def _park_visits(rows: int = 2_000) -> pd.DataFrame:
    """Visits peak at 24 degrees, three times as much at weekends. The noise has deviation 10."""
    random = np.random.default_rng(0)
    temperature, is_weekend = random.uniform(0, 36, rows), random.random(rows) < 0.4
    peak = np.exp(-(((temperature - 24) / 7) ** 2)) * np.where(is_weekend, 150, 50)
    visits = 40 + peak + random.normal(0, 10, rows)
    day = np.where(is_weekend, "weekend", "weekday")
    return pd.DataFrame({"temperature": temperature, "day": day, "visits": visits})


def _place(temperature: float, visits: float) -> str:
    return f"{46 + 6.6 * temperature:.1f} {245 - 0.9 * visits:.1f}"


def _text(temperature: float, visits: float, words: object, style: str = "") -> str:
    return f'<text transform="translate({_place(temperature, visits)})" {style}>{words}</text>'


def _panel(table: pd.DataFrame, shape: str) -> Iterator[str]:
    result = fit(table, "visits", effects=_SHAPES[shape], transform={"target": "identity"})
    title = f"{shape}: test RMSE {result.metrics['best']['test']['rmse']:.1f}"
    yield _text(18, 250, title, 'font-size="14" font-weight="bold"')
    yield _text(18, -40, "temperature")
    yield _text(-3, 224, "visits")
    yield from (_text(tick, -20, tick) for tick in range(0, 36, 10))
    for tick in range(0, 250, 50):
        yield f'<path d="M{_place(0, tick)}L{_place(36, tick)}" stroke="#e2e5e9"/>'
        yield _text(-3, tick - 4, tick)
    grid = np.linspace(0, 36, 73)
    for height, (day, colour) in enumerate(_COLOURS.items()):
        rows = table[:_DOTS][table.day[:_DOTS] == day]
        dots = "".join(f"M{_place(row.temperature, row.visits)}h0" for row in rows.itertuples())
        predicted = result.models["best"].predict(pd.DataFrame({"temperature": grid, "day": day}))
        line = "L".join(map(_place, grid, predicted))
        yield f'<path d="{dots}" stroke="{colour}" stroke-width="4" opacity=".3"/>'
        yield f'<path d="M{line}" stroke="{colour}" stroke-width="2.5" fill="none"/>'
        yield _text(5, 160 + 20 * height, day, f'fill="{colour}"')


def _picture(table: pd.DataFrame) -> Iterator[str]:
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {3 * _WIDTH} {_HEIGHT}" fill="#333" '
        'font-family="sans-serif" font-size="12" text-anchor="middle" stroke-linecap="round">'
    )
    yield '<rect width="100%" height="100%" fill="#fff"/>'
    for place, shape in enumerate(_SHAPES):
        yield from (f'<g transform="translate({place * _WIDTH})">', *_panel(table, shape), "</g>")
    yield "</svg>\n"


if __name__ == "__main__":
    Path(__file__).with_name("shapes.svg").write_text("\n".join(_picture(_park_visits())), "utf-8")
