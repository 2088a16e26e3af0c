"""What `dvc repro` prints."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ridgeway.numerics.candidate import Candidate
from ridgeway.numerics.target_scale import TargetScale
from ridgeway.runtime.errors import counted, in_words, listed, number
from ridgeway.runtime.terminal import table_text
from ridgeway.steps.helpers.findings import Finding
from ridgeway.steps.helpers.row_records import OutlierRule, RowCounts

if TYPE_CHECKING:  # The first stages print too, and need no model.
    from ridgeway.model.fitted import Model
    from ridgeway.model.schema import Family
    from ridgeway.numerics.validation.sweep import Sweep
    from ridgeway.steps.helpers.metrics import Metrics
    from ridgeway.steps.helpers.results import Effects, Preprocessor, Validation

_SWEEP_ROWS = 8
_SCALES = {"identity": "own values", "sqrt": "square root", "log": "log"}


def by_reason(left_out: Mapping[str, str]) -> dict[str, list[str]]:
    """Return the columns that were left out, grouped by the reason."""
    reasons: dict[str, list[str]] = {}
    for name, reason in left_out.items():
        reasons.setdefault(reason, []).append(name)
    return reasons


def left_out_columns(left_out: Mapping[str, str]) -> Iterator[str]:
    """Name the columns that were left out, a line for each reason."""
    for reason, names in by_reason(left_out).items():
        yield f"Left out {counted(len(names), 'column')} ({reason}): {listed(names, 20)}."


def outliers(rule: OutlierRule, count: int) -> str:
    """Say how many rows the outlier rule names."""
    if rule.limits is not None:
        return f"{counted(count, 'row')} with a wild cell." if count else "No wild cells."
    if rule.z is None:
        return "No outlier rule: every row is kept."
    return (
        f"{counted(count, 'row')} with |z| > {rule.z:g} in {listed(rule.columns) or 'no column'}."
    )


def split(row_counts: RowCounts) -> Iterator[str]:
    """Say how many rows were kept, dropped, trained on and held back."""
    rows = row_counts.rows
    kept = rows["train"] + rows["validation"] + rows["test"]
    yield f"Kept {kept:,} of {counted(rows['read'], 'row')}."
    for reason, examples in row_counts.examples.items():
        more = ", ..." if rows[reason] > 3 else ""
        yield f"Dropped {rows[reason]:,} ({in_words(reason)}): {', '.join(examples[:3])}{more}"
    if row_counts.scheme == "holdout":
        yield f"Train {rows['train']:,}, validation {rows['validation']:,}, test {rows['test']:,}."
    else:
        how = "forward in time" if row_counts.scheme == "forward" else "by folds"
        yield f"Train {rows['train']:,} (validated {how}), test {rows['test']:,}."
    yield row_counts.question
    yield from left_out_columns(row_counts.left_out_columns)


def preprocessor(learned: Preprocessor) -> Iterator[str]:
    """Say how the inputs were scaled and encoded."""
    encoding = learned.encoding
    yield f"Scaled {counted(len(encoding.inputs), 'numeric input')}."
    if filled := [encoding.inputs[index] for index in encoding.flagged]:
        yield f"Gaps filled with the mean: {listed(filled)}."
    if levels := [f"{kind.name} ({len(kind.shares)})" for kind in encoding.categories]:
        yield f"Levels: {listed(levels)}."


def effects(found: Effects, learned: Preprocessor) -> Iterator[str]:
    """Name the target's scale, the curves and the interactions that were found."""
    if found.priors is None:
        yield "No search for effects: transform.degrees lists the polynomials to fit."
        return
    if found.target_scale != "identity":
        scale = _SCALES[found.target_scale]
        yield f"Fitting the {scale} of {learned.target}. Set transform.target for another scale."
    encoding, terms = learned.encoding, found.terms
    curves = [own.axes[0].label(encoding) for own in terms.curves]
    yield f"Curves: {listed(curves, 12)}." if curves else "No curves."
    largest = sorted(terms.interactions, key=lambda own: -own.size)
    names = [" × ".join(axis.label(encoding) for axis in own.axes) for own in largest]
    if names or terms.products:
        yield f"Interactions: {listed(names, 6) if names else 'plain products of columns only'}."
    else:
        yield "No interaction stands out."


def terms(learned: Preprocessor, found: Effects) -> Iterator[str]:
    """Say how many terms each degree or shape has."""
    for candidate in found.candidates(learned):
        if candidate.shape == "polynomial":
            names = learned.encoding.term_names(candidate.degree)
            yield f"Degree {candidate.degree}, {counted(len(names), 'term')}: {listed(names, 9)}."
        else:
            size = learned.design(found.terms_of(candidate)).size
            yield f"Shape {candidate.shape}: {counted(size, 'term')}."


def final(model: Model, best: Model, learned: Preprocessor, path: Path) -> Iterator[str]:
    """Say what the final model was fitted to, and where it is."""
    yield f"Fitted {in_words(model.family)} again on all {learned.rows:,} usable rows: {path}."
    if model.target_scale != best.target_scale:
        yield (
            f"{model.target} goes down to {learned.target_range[0]:g} in the test rows, which has "
            f"no {_SCALES[best.target_scale]}. This model is fitted to its "
            f"{_SCALES[model.target_scale]} instead."
        )


def sweep(sweeps: Sequence[Sweep], scale: TargetScale) -> Iterator[str]:
    """Yield a table of scores along each sweep's alphas, on the scale that was fitted."""
    if scale != "identity":
        yield f"These scores are of the target's {_SCALES[scale]}. Later ones are in its own units."
    for swept in sweeps:
        best, count = swept.pick("best"), len(swept.alphas)
        spread = np.linspace(0, count - 1, count if count <= 2 * _SWEEP_ROWS else _SWEEP_ROWS)
        shown = sorted({best, *spread.round().astype(int).tolist()})
        yield swept.candidate.label.capitalize() + (
            f", {len(shown)} of {count} alphas" if len(shown) < count else ""
        )
        yield table_text(
            ("alpha", "train R²", "validation R²", "Σ|coef|", ""),
            (
                (
                    f"{swept.alphas[index]:.4g}",
                    _score(swept.train_r2[index]),
                    _score(swept.score(index).r2),
                    f"{swept.coef_abs_sum[index]:.5g}",
                    "best" if index == best else "",
                )
                for index in shown
            ),
        )


def choice(validation: Validation) -> Iterator[str]:
    """Say which alpha ridge takes, and how it validates."""
    ratio = f", l1_ratio {validation.l1_ratio:g}" if validation.family == "elastic_net" else ""
    yield (
        f"{in_words(validation.family).capitalize()}: alpha {validation.alpha:.4g}{ratio} "
        f"{_with(validation.candidate)}, validation R² {_score(validation.score.r2)}."
    )
    if len(validation.alpha_by_seed) > 1:
        picks = [f"{alpha:.4g} (seed {seed})" for seed, alpha in validation.alpha_by_seed.items()]
        yield f"  Each fold seed alone picks {listed(picks, 20)}."


def sparse_choice(model: Model, validation: Validation) -> Iterator[str]:
    """Say which alpha the lasso or elastic net takes, and which terms it zeroes."""
    yield from choice(validation)
    if model.blend is not None:
        yield f"  Relaxed: {model.blend:.0%} this fit, and the rest least squares on its terms."
    zeros = model.zero_terms
    if model.shape in ("curves", "interactions"):
        from ridgeway.model.narrow import columns_read

        # A term's name would mislead: a column whose straight term is 0 may still have a curve.
        read = columns_read(model)
        idle = [name for name in model.encoding.columns if name not in read]
        unused = f", and so does without {listed(idle)}." if idle else "."
        yield f"  Zeroed {len(zeros):,} of {counted(len(model.terms), 'term')}{unused}"
        return
    yield f"  Zeroed {len(zeros):,} of {counted(len(model.terms), 'term')}" + (
        f": {listed(zeros)}." if zeros else "."
    )
    shaky = np.flatnonzero((validation.kept > 0) & (validation.kept < 1))
    if len(shaky):
        shares = [f"{model.terms[index]} ({validation.kept[index]:.0%})" for index in shaky]
        yield f"  Kept in only some folds: {listed(shares, 5)}."


def test_scores(metrics: Mapping[str, Metrics]) -> Iterator[str]:
    """Tabulate each model's scores on the test rows."""
    has_limits = any("inside_limits" in own for own in metrics.values())
    header = ["test rows", "R²", "95% interval", "RMSE", "MAE"] + ["R² inside limits"] * has_limits
    yield table_text(
        header,
        (
            [
                in_words(name),
                _score(own.get("r2")),
                _interval(own),
                f"{own['rmse']:.5g}",
                f"{own['mae']:.5g}",
            ]
            + [_score(own.get("inside_limits", {}).get("r2"))] * has_limits
            for name, own in metrics.items()
        ),
    )


def families(
    best: Family, validations: Mapping[Family, Validation], tests: Mapping[str, Metrics]
) -> Iterator[str]:
    """Tabulate the families side by side, and mark the one chosen."""
    yield table_text(
        (
            "family",
            "degree" if validations[best].shape == "polynomial" else "shape",
            "alpha",
            "validation R²",
            "test R²",
            "95% interval",
            "",
        ),
        (
            (
                in_words(family),
                str(own.degree) if own.shape == "polynomial" else own.shape,
                f"{own.alpha:.4g}",
                _score(own.score.r2),
                _score(tests[family].get("r2")),
                _interval(tests[family]),
                "chosen" if family == best else "",
            )
            for family, own in validations.items()
        ),
    )


def top_columns(model: Model) -> str:
    """Name the columns that move the prediction most, with their mean absolute parts."""
    ranked = [own for own in model.profile.ranked if own.importance > 0]
    if not ranked:
        return "No column moves the prediction."
    names = listed([f"{own.column} ±{number(own.importance, 2)}" for own in ranked], 5)
    text = f"Top columns, by how far each moves {model.target} on average: {names}."
    return textwrap.fill(text, 96, subsequent_indent="  ")


def findings(found: Sequence[Finding]) -> Iterator[str]:
    """List the findings."""
    for finding in found:
        yield textwrap.fill(f"Finding: {finding.text}", 96, subsequent_indent="  ")


def _with(candidate: Candidate) -> str:
    if candidate.shape == "polynomial":
        return f"at {candidate.label}"
    return "on straight terms" if candidate.shape == "straight" else f"with {candidate.shape}"


def _score(r2: float | None) -> str:
    return "-" if r2 is None else f"{r2:.4f}" if r2 > -100 else f"{r2:.2g}"


def _interval(test: Metrics) -> str:
    return f"{test['r2_low']:.3g} to {test['r2_high']:.3g}" if "r2_low" in test else "-"
