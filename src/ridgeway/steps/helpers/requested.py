"""What the `effects` section asks for, in the model's own variables."""

from itertools import product

from ridgeway.model.encoding import Encoding
from ridgeway.runtime.errors import UserError, quoted, quoted_list
from ridgeway.search.variables import Variables
from ridgeway.settings.sections import EffectSettings
from ridgeway.table.names import find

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


def feature_named(name: str, key: str, encoding: Encoding) -> str:
    """Return the feature that a name under this key of params.yaml stands for."""
    return find(name, encoding.columns, f"The model (see {key})", _REMEDY)


def _variables(name: str, key: str, variables: Variables) -> list[int]:
    encoding = variables.encoding
    names = [variables.name(variable) for variable in range(variables.count)]
    name = find(name, names, f"The model (see {key})", _REMEDY)
    columns = [*encoding.inputs, *(kind.column for kind in encoding.categories)]
    return [place for place, own in enumerate(columns) if own == name] or [names.index(name)]
