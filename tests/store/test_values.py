import datetime
from collections import OrderedDict
from decimal import Decimal

import numpy as np
import pytest

from askless import UNKNOWN
from askless.store.values import digest, dump, load

VALUES = [
    *(None, True, 1, 1.0, "1", "true", b"1", 10**30, float("inf"), "\udc80é", UNKNOWN),
    *([1], (1,), {1}, {1: 2}, {"1": 2}, {"tuple": [1]}, Decimal(1), datetime.date(2020, 1, 1)),
    *(np.array([[1, 2]], np.float32), np.array([1, 2], np.float32), np.array([1, 2])),
]


@pytest.mark.parametrize("value", [*VALUES, np.float32(0.5), np.True_], ids=ascii)
def test_a_value_comes_back_as_it_was(value):
    assert repr(load(dump(value))) == repr(value)


def test_different_items_have_different_digests():
    assert len(set(map(digest, VALUES))) == len(VALUES)


@pytest.mark.parametrize("value", [object(), OrderedDict(), np.array([None]), [print]])
def test_a_value_that_would_come_back_changed_is_refused(value):
    with pytest.raises(TypeError):
        dump(value)
