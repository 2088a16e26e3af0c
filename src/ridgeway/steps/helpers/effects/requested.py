"""What the `effects` section asks for, in the model's own variables."""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING

from ridgeway.model.encoding import Encoding
from ridgeway.runtime.errors import UserError, quoted, quoted_list
from ridgeway.settings.sections import EffectSettings
from ridgeway.table.names import find

if TYPE_CHECKING:
    from ridgeway.search.variables import Variables

_REMEDY = "Name one of the model's features, or take it off that list."


def listed_curves(settings: EffectSettings, variables: Variables) -> tuple[int, ...] | None:
    """Return the inputs that are to have a curve, or None for auto."""
    if settings.curves == "auto":
        return None
    found = set()
    for name in settings.curves:
        variable = _variables(name, "effects.curves", variables)[0]
        if not variables.is_numeric(variable):
            raise UserError(
                f"effects.curves lists {quoted(name)}, which has levels and so no curve.\n"
                "Take it off that list: each of its levels has its own effect already."
            )
        found.add(variable)
    return tuple(sorted(found))


def listed_interactions(
    settings: EffectSettings, variables: Variables
) -> tuple[tuple[int, ...], ...] | None:
    """Return the variables of each interaction, or None for auto. A date stands for its parts."""
    if settings.interactions == "auto":
        return None
    found = set()
    for names in settings.interactions:
        sides = [_variables(name, "effects.interactions", variables) for name in names]
        own = {
            tuple(sorted(chosen)) for chosen in product(*sides) if len(set(chosen)) == len(names)
        }
        if not own:
            raise UserError(
                f"effects.interactions lists {quoted_list(names)}, which names a column twice.\n"
                "List different columns. For one column's bends, use effects.curves."
            )
        found |= {chosen for chosen in own if all(map(variables.functions, chosen))}
    return tuple(sorted(found))


def listed_signs(settings: EffectSettings, encoding: Encoding, degree: int) -> dict[str, int]:
    """Return 1 for each input whose effect may only rise, and -1 for each that may only fall."""
    signs: dict[str, int] = {}
    for key, names, sign in (
        ("effects.increasing", settings.increasing, 1),
        ("effects.decreasing", settings.decreasing, -1),
    ):
        for name in (feature_named(own, key, encoding) for own in names):
            _check_has_direction(name, key, encoding, degree)
            if signs.setdefault(name, sign) != sign:
                raise UserError(
                    f"effects.increasing and effects.decreasing both list {quoted(name)}.\n"
                    "Take it off one of them."
                )
    return signs


def _check_has_direction(name: str, key: str, encoding: Encoding, degree: int) -> None:
    if name not in encoding.inputs:
        raise UserError(
            f"{key} lists {quoted(name)}, which has levels, and they have no order.\n"
            "Take it off that list. If it is a quantity, list it in data.numeric and not in "
            "data.categorical."
        )
    if parts := [kind.part for kind in encoding.categories if kind.column == name]:
        raise UserError(
            f"{key} lists {quoted(name)}, a date whose {' and '.join(parts)} effects go up and "
            "down.\nTake it off that list, or give the time as a plain number, such as days "
            "since the start."
        )
    if degree > 1:
        raise UserError(
            f"{key} lists {quoted(name)}, but a polynomial of degree {degree} can turn back.\n"
            f"Set transform.degrees to auto or [1], or {key} to []."
        )


def feature_named(name: str, key: str, encoding: Encoding) -> str:
    """Return the feature that a name under this key of params.yaml stands for."""
    return find(name, encoding.columns, f"The model (see {key})", _REMEDY)


def _variables(name: str, key: str, variables: Variables) -> list[int]:
    encoding = variables.encoding
    names = [variables.name(variable) for variable in range(variables.count)]
    name = find(name, names, f"The model (see {key})", _REMEDY)
    columns = [*encoding.inputs, *(kind.column for kind in encoding.categories)]
    return [place for place, own in enumerate(columns) if own == name] or [names.index(name)]
