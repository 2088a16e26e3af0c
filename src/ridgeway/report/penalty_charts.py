"""The textbook's charts: validation error and coefficients along the grid of alphas."""

from collections.abc import Sequence

import numpy as np

from ridgeway.model.fitted import Model
from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.validation.sweep import Sweep
from ridgeway.report.axes import UP, AlphaAxis, Axis
from ridgeway.report.charts import Chart
from ridgeway.report.plot_data import sweep_of
from ridgeway.runtime.errors import in_words


def validation_chart(model: Model, sweeps: Sequence[Sweep]) -> Chart:
    """Return the validation error of the model's grid, and of its rivals with the same penalty."""

    def errors(swept: Sweep) -> Vector:
        return np.array([swept.score(index).rmse for index in range(len(swept.alphas))])

    chosen = sweep_of(model, sweeps)
    others = [own for own in sweeps if own.l1_ratio == model.l1_ratio and own is not chosen]
    alphas, rmse = chosen.alphas, errors(chosen)
    se = np.array([chosen.score(index).se for index in range(len(alphas))])
    rivals = [errors(swept) for swept in others]
    # An overfitted end of the grid can be thousands of times worse; it runs off the chart.
    ceiling = 1.5 * max(rmse.min(), chosen.target_variance**0.5)
    lowest = min([(rmse - se)[np.argmin(rmse)], *(own.min() for own in rivals)])
    highest = max([(rmse + se).max(), *(own.min() for own in rivals)])
    scale = "" if model.target_scale == "identity" else f" ({model.target_scale})"
    y = Axis(f"validation RMSE{scale}", lowest, min(highest, ceiling), UP)
    chart = Chart(in_words(model.family).capitalize(), AlphaAxis(alphas), y)
    chart.band(alphas, rmse - se, rmse + se, "± 1 standard error")
    for index, swept in enumerate(others):
        chart.line(swept.alphas, rivals[index], f"thin c{1 + index % 11}", swept.candidate.label)
    chart.line(alphas, rmse, "line c0", chosen.candidate.label)
    best, one_se = alphas[chosen.pick("best")], alphas[chosen.pick("one_se")]
    chart.upright(best, "mark", f"best: {best:.3g}")
    chart.upright(one_se, "mark d1", f"one_se: {one_se:.3g}")
    return chart


def path_chart(model: Model, sweeps: Sequence[Sweep]) -> Chart:
    """Return the most influential coefficients along the model's grid."""
    swept = sweep_of(model, sweeps)
    # Scaled by the coefficients near the choice, since unpenalised ones can be enormous.
    near = swept.traces[swept.alphas >= model.alpha / 100]
    y = Axis("standardised coefficient", near.min(initial=0), near.max(initial=0), UP)
    chart = Chart(in_words(model.family).capitalize(), AlphaAxis(swept.alphas), y)
    for index, term in enumerate(swept.traced_terms):
        chart.line(swept.alphas, swept.traces[:, index], f"line c{index}", model.terms[term])
    chart.upright(model.alpha, "mark", "chosen")
    return chart
