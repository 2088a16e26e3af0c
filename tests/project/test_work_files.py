import numpy as np
import pytest

from ridgeway.project.storage.array_files import read_arrays, write_arrays
from ridgeway.project.storage.store import json_key
from ridgeway.runtime.errors import UserError


def test_a_damaged_file_of_arrays_is_a_message_or_reads_the_same(tmp_path):
    path, arrays = tmp_path / "a.npz", [np.arange(3, dtype=np.int8), np.eye(2)]
    write_arrays(path, arrays, "about")
    whole, refused = path.read_bytes(), 0
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            found, about = read_arrays(path, str)
        except UserError as error:
            refused += "damaged" in str(error)
        else:
            assert about == "about" and repr(found) == repr(arrays)
    assert refused > len(whole) / 2


def test_records_share_a_file_and_a_missing_one_is_a_message(tmp_path):
    one, other, absent = (json_key(tmp_path / "a.json", key, list[float]) for key in "abc")
    one.write([0.1])
    other.write([2.0])
    one.write([1 / 3])
    assert (one.read(), other.read()) == ([1 / 3], [2.0])
    with pytest.raises(UserError, match="damaged"):
        absent.read()
