import io
import json
from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from askless import InputError
from askless.integrations.llm.prompts import Prompt

FIELDS = {"name": "{size} {0} {{", "size": 3}
ITEMS = [FIELDS, SimpleNamespace(**FIELDS), namedtuple("Row", FIELDS)(**FIELDS), pd.Series(FIELDS)]


@pytest.mark.parametrize("item", ITEMS, ids=lambda item: type(item).__name__)
def test_fields_are_filled_once_and_a_missing_one_is_named(item):
    assert Prompt("{{{size}}} {name}").key(item) == "{3} {size} {0} {{"
    with pytest.raises(InputError, match=r'no field "nam". Did you mean "name"\?'):
        Prompt("{nam}")(item)


def test_any_column_can_be_named_and_a_dot_also_leads_into_a_field():
    item = {"a.b": 1, "Author(s)": 2, "Q1: age": 3, "a": {"b": 0, "c": SimpleNamespace(d=4)}}
    assert Prompt("{a.b}{Author(s)}{Q1: age}{a.c.d}")(item) == ["1234"]
    with pytest.raises(InputError, match="no field"):
        Prompt("{a.c.__class__}")(item)


def test_the_whole_item_is_written_in_full():
    fill, long = Prompt("{item}").key, {"text": "é" * 500, "numbers": np.arange(2000)}
    assert (fill("{a}"), fill(7), fill({"item": "pear", "price": 2})) == ("{a}", "7", "pear")
    assert json.loads(fill(pd.Series(long))) == {"text": "é" * 500, "numbers": [*range(2000)]}
    with pytest.raises(InputError, match="has no text"):
        fill(object())


@pytest.mark.parametrize("null", [None, float("nan"), np.float32("nan"), pd.NA, pd.NaT])
def test_a_null_is_blank(null):
    assert Prompt("<{first name}>").key({"first name": null}) == "<>"


@pytest.mark.parametrize("field", ["title", "__doc__"])
def test_methods_and_private_attributes_are_not_fields(field):
    with pytest.raises(InputError, match=r"Write \{item\}"):
        Prompt(f"{{{field}}}")("some text")


@pytest.mark.parametrize("template", ["{a:{b}}", "{}", "{a", "a}", '{a} {"b": 1}', "none"])
def test_anything_but_a_fields_name_is_refused_at_once(template):
    with pytest.raises(InputError, match=r"Write \{field\}"):
        Prompt(template)


@pytest.mark.parametrize(
    "image",
    [
        Image.new("RGB", (2, 2)),
        {"bytes": b"\x89PNG", "path": None},
        {"bytes": None, "path": "cat.png"},
        np.zeros((2, 2, 3), np.uint8),
        [SimpleNamespace(data=b"\x89PNG")],
        io.BytesIO(),
    ],
    ids=lambda image: type(image).__name__,
)
def test_an_image_inside_a_value_is_never_sent_as_its_repr(image):
    with pytest.raises(InputError, match=r"its own field|has no text"):
        Prompt("{item}")({"image": image})
