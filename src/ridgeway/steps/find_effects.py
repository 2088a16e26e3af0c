"""Finding the target's scale, the curves and the interactions, without the rows that score them."""

from ridgeway.runtime.errors import UserError
from ridgeway.settings.sections import EffectSettings
from ridgeway.steps.helpers.effects.requested import (
    feature_named,
    listed_signs,
)
from ridgeway.steps.helpers.results import Effects, Preprocessor
from ridgeway.steps.helpers.run import Run


def find_effects(run: Run) -> None:
    """Set `run.effects`."""
    preprocessor, settings = run.preprocessor, run.settings.effects
    factors = {
        feature_named(name, "effects.penalty_factors", preprocessor.encoding): factor
        for name, factor in settings.penalty_factors.items()
    } | dict.fromkeys(preprocessor.unpenalized, 0.0)
    scale = "identity" if preprocessor.target_scale == "auto" else preprocessor.target_scale
    signs = listed_signs(settings, preprocessor.encoding, max(preprocessor.degrees))
    plain = Effects(scale, scale, run.row_counts.fold_seeds, factors, signs=signs)
    if _has_effects(preprocessor, settings):
        # Polynomials need none of the search, so their stage does not load it.
        from ridgeway.steps.helpers.effects.effect_search import search_effects

        run.effects = search_effects(plain, preprocessor, run.sample, run.row_counts, settings)
    else:
        run.effects = plain


def _has_effects(preprocessor: Preprocessor, settings: EffectSettings) -> bool:
    if not preprocessor.is_polynomial:
        return True
    keys = [key for key in ("curves", "interactions") if getattr(settings, key) not in ("auto", ())]
    if keys and preprocessor.degrees != (1,):
        raise UserError(
            f"effects.{keys[0]} cannot be combined with polynomials of degree "
            f"{max(preprocessor.degrees)}.\nSet transform.degrees to auto, "
            f"or effects.{keys[0]} to []."
        )
    return bool(keys)
