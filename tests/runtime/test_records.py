import pickle
from dataclasses import FrozenInstanceError, field, replace

import numpy as np
import pytest

from ridgeway.runtime.records import from_json, record, to_json


@record
class Point:
    place: np.ndarray
    name: str = "origin"
    notes: dict[str, int] = field(default_factory=dict)


def test_a_record_takes_its_fields_as_a_dataclass_does():
    one, other = Point(np.zeros(2)), Point(name="far", place=np.ones(2))
    assert list(vars(other)) == ["place", "name", "notes"]
    assert (one.name, other.name, replace(other, notes={"a": 1}).name) == ("origin", "far", "far")
    assert one.notes == {} and one.notes is not other.notes
    assert repr(pickle.loads(pickle.dumps(other))) == repr(other)


@pytest.mark.parametrize(
    ("values", "named"), [((), {}), ((1, 2, 3, 4), {}), ((1,), {"place": 1}), ((1,), {"size": 1})]
)
def test_wrong_fields_are_refused(values, named):
    with pytest.raises(TypeError, match="Point"):
        Point(*values, **named)


def test_nothing_in_a_record_can_change():
    for point in (made := Point(np.zeros(2)), from_json(to_json(made), Point)):
        with pytest.raises(FrozenInstanceError):
            point.name = "other"
        with pytest.raises(FrozenInstanceError):
            del point.name
        with pytest.raises(ValueError, match="read-only"):
            point.place[0] = 1
