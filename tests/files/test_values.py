import datetime
import re

import numpy as np
import pytest

from askless.files.values import to_cell, to_json, writable


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (re.search("b+", "abbc"), '"bb"'),
        (np.float64(0.5), "0.5"),
        (np.array([True]), "[true]"),
        (float("nan"), "null"),
        ("\ud800", "\"'\\\\ud800'\""),
        (range(2), '"range(0, 2)"'),
    ],
)
def test_any_value_is_writable(value, text):
    assert to_json(writable(value)) == text


def test_cells():
    values = ["007", None, False, 0, [1], datetime.date(2024, 2, 1)]
    assert list(map(to_cell, values)) == ["007", "", "false", "0", "[1]", "2024-02-01"]
