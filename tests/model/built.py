"""Models with every kind of part and limit, with seeded coefficients, and rows that try them."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from ridgeway.model.apply import map_rows
from ridgeway.model.design import EffectTerms
from ridgeway.model.schema import Limits
from ridgeway.model.terms.axis import Axis
from ridgeway.model.terms.curve import Curve
from ridgeway.model.terms.interaction import Interaction
from ridgeway.model.terms.products import Products
from tests.support import HOSTILE, mixed_table, quick_fit

AREA, AGE, TOWN = 'a"b', "=1+1", "<script>"
TAGS = [*HOSTILE, "007", "7", "Aa", "aa", "two  spaces", "two spaces", "back\\slash", "e", "é"]
CASES = ["cubic", "plain", "log", "sqrt", "falling"]


def awkward(rows, seed):
    """Return a mixed table with times of day, more gaps, and hostile names and levels."""
    frame = mixed_table(rows, seed)
    frame["sold"] += pd.to_timedelta(frame.index % 3 * 7, "h")
    frame["tag"] = np.resize(TAGS, rows)
    frame["y"] += frame.index % len(TAGS)
    frame.loc[::13, "sold"], frame.loc[::19, "zone"] = None, None
    return frame.rename(columns={"area": AREA, "age": AGE, "town": TOWN})


TRAINING = awkward(400, 0)
NEW = awkward(48, 1)
NEW.loc[1, TOWN], NEW.loc[2, AREA], NEW.loc[3, "zone"], NEW.loc[4, AREA] = "New", 900, 99, None
NEW.loc[5, TOWN], NEW.loc[6, TOWN], NEW.loc[7, AGE], NEW.loc[8, AREA] = " Bay ", "BAY", -999, -900
NEW.loc[9, "tag"], NEW.loc[10, "tag"], NEW.loc[12, AREA], NEW.loc[14, AGE] = "AA", None, -999, 1e6
NEW.loc[20:27, "sold"] += pd.Timedelta(days=1500)
NEW.loc[28, "sold"], NEW.loc[29, "sold"] = (
    pd.Timestamp("1969-12-30 23:59:30"),
    "2022-02-28 23:59:59",
)
NEW["garden"] = np.resize(np.array([True, False, "Yes", " no", 1, 0, None], dtype=object), len(NEW))


@cache
def built(case):
    """Return the model of one of CASES. Its profile is of all of TRAINING."""
    model = quick_fit(
        TRAINING,
        data={"categorical": ["zone"], "max_levels": 3 if case == "sqrt" else 100},
        split={"method": "stable"},
        transform={"degrees": [3 if case == "cubic" else 1], "clip": 0.02},
    ).models["ridge"]
    model = replace(model, encoding=replace(model.encoding, missing_codes={AGE: (-999.0,)}))
    if case != "cubic":
        model = _with_limits(_with_effects(model), case)
    (rows,) = map_rows(model.encoding, model.reading, TRAINING, lambda rows: rows)
    return model.with_profile(rows, np.ones(len(rows)))


def _with_effects(model):
    encoding, random = model.encoding, np.random.default_rng(0)

    def knots(name, count, functions=None):
        index = encoding.inputs.index(name)
        shares = np.linspace(0, 1, count) ** 1.5
        places = encoding.low[index] + shares * (encoding.high[index] - encoding.low[index])
        return Axis(index, places, (), 0, False, random.normal(0, 0.1, count - 1))

    def levels(name, *kept):
        index = [category.name for category in encoding.categories].index(name)
        own = encoding.categories[index]
        return Axis(index, np.empty(0), kept, len(own.levels), own.is_pooled, own.shares[[*kept]])

    def whole(kind, *axes):
        return kind(axes, tuple(range(np.prod([axis.size for axis in axes]))))

    factors = knots(AREA, 2), knots(AGE, 2), knots("sold", 2), levels("tag", 1), knots("garden", 2)
    effects = EffectTerms(
        (
            whole(Curve, knots(AREA, 12)),
            whole(Curve, knots(AGE, 5)),
            whole(Curve, knots("sold", 4)),
        ),
        (Products(factors, ((0, 1), (0, 3), (1, 2), (1, 3), (2, 4))),),
        (
            whole(Interaction, knots(AREA, 4), knots(AGE, 3)),
            whole(Interaction, levels(TOWN, 0, 2), knots(AREA, 5)),
            whole(Interaction, levels("zone", 1, 2), levels("tag", 0, 2)),
            whole(Interaction, knots("sold", 3), levels("sold weekday", 0, 2)),
            whole(Interaction, knots(AGE, 4), levels("zone", 0, 1), knots(AREA, 3)),
            whole(Interaction, knots(AGE, 3), knots("sold", 3), knots(AREA, 3)),
        ),
    )
    coef = np.append(model.coef, random.normal(0, 3, effects.size))
    coef[encoding.inputs.index("sold")] = -20
    model = replace(model, coef=coef, effect_terms=effects, original_units=None)
    return replace(
        model, terms=model.design.names(), shape="interactions", prior_deviations=np.ones(len(coef))
    )


def _with_limits(model, case):
    index = model.encoding.inputs.index("sold")
    time = index, float(model.encoding.high[index])
    changes = {
        "plain": {"limits": Limits()},
        "falling": {"intercept": 60.0, "limits": Limits(None, 0.0, True, time)},
        "log": {"intercept": 3.0, "limits": Limits((1.5, 4.5), None, False, time)},
        "sqrt": {"intercept": 1.5, "limits": Limits((-0.5, 3.0), 0.25)},
    }[case]
    if case in ("log", "sqrt"):
        changes |= {"coef": model.coef / 80, "smearing": 1.3, "target_scale": case}
    return replace(model, **changes, log_target=case == "log")


@cache
def dates_as_numbers(form):
    """Return a table whose dates are numbers of this form, and a model of it."""
    frame = TRAINING[[AREA, "sold", "y"]].rename(columns={"sold": "date"})
    since = frame.date - pd.Timestamp("1899-12-30" if form == "serial" else "1970-01-01")
    if form in ("serial", "seconds"):
        frame["date"] = since / pd.Timedelta(1, "D" if form == "serial" else "s")
    else:
        frame["date"] = frame.date.dt.strftime("%Y%m%d%H%M%S").str[: len(form)].astype(float)
    model = quick_fit(frame, split={"method": "stable"}).models["ridge"]
    assert model.encoding.dates == ("date",)
    return frame, model
