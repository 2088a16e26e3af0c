"""Refusing a job that is past the limits, before anything is allocated for it."""

from ridgeway.numerics.polynomial import term_count
from ridgeway.runtime import limits
from ridgeway.runtime.errors import UserError


def check_size(
    inputs: int, degree: int, indicators: int = 0, rows: int = 0, folds: int = 1, repeats: int = 1
) -> None:
    """Raise UserError if the terms, or the summaries of their folds, would pass the limits."""
    terms = term_count(inputs, degree) + indicators
    job = f"{inputs:,} numeric columns at degree {degree}"
    job += f" and {indicators:,} indicators" if indicators else ""
    remedies = ["lower transform.degrees"] * (degree > 1) + ["list fewer data.features"]
    remedies += ["lower data.max_levels"] * (2 * indicators > terms)
    if terms > limits.TERMS:
        problem = f"the limit is {limits.TERMS:,}"
    elif (size := 8 * repeats * terms * min(rows, folds * terms)) > limits.SUMMARY_BYTES:
        problem = (
            f"their summaries need {size / 2**30:,.1f} GiB and the limit is "
            f"{limits.SUMMARY_BYTES // 2**30} GiB"
        )
        remedies += ["list fewer split.fold_seeds"] * (repeats > 1)
    else:
        return
    raise UserError(
        f"{job} make {terms:,} terms; {problem}.\nIn params.yaml, {', or '.join(remedies)}."
    )
