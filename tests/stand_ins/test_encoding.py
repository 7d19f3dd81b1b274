"""A table's rows are a stream's, so that one saved model serves both."""

import random

import numpy as np
import pytest

from askless.stand_ins.encoding import Encoder
from askless.stand_ins.features import extract, extract_all
from askless.stand_ins.hashing import SLOTS
from tests.stand_ins.judged import calls, judged


def values(draw):
    kinds = {
        "text": draw.choice(["a cat", "猫の話", "", None]),
        "more": "x " * draw.randrange(5),
        "size": draw.choice([draw.random(), None]),
        "flag": draw.random() < 0.5,
        "vector": [draw.random() for _ in range(20)],
    }
    return {name: value for name, value in kinds.items() if draw.random() < 0.8}


def test_many_items_are_encoded_as_each_would_be():
    draw, trained = random.Random(0), Encoder()
    for _ in range(2500):
        trained.encode(extract(values(draw)))
    items = [extract(values(draw)) for _ in range(15)]
    together = trained.encode_all(items)
    for row, item in enumerate(map(trained.encode, items)):
        dense = np.bincount(item.slots, item.values, SLOTS)
        assert abs(together.matrix[[row]].toarray() - dense).max() < 0.02
        assert together.numbers[row] == pytest.approx(item.numbers, abs=0.1)


@pytest.mark.parametrize("texts", [["a b", "c"], ["a b", "1.5"], ["a", None], ["ab " * 40_000, ""]])
def test_columns_give_the_features_of_their_rows(texts):
    for own, text in zip(extract_all({"text": texts}), texts, strict=True):
        assert own._replace(texts=list(own.texts)) == extract({"text": text})


def test_a_huge_text_is_sampled_to_its_end():
    [(_, read)] = extract({"text": "start " + "ab " * 10**6 + "end"}).texts
    assert read.startswith("start") and read.endswith("end") and len(read) < 101_000


def test_a_stream_goes_on_from_a_tables_model():
    def words(start, size):
        numbers = range(start, start + size)
        return [{"id": n, "label": n % 300 % 7 < 3, "word": f"w{n % 300}x"} for n in numbers]

    warm, cold = judged("word"), judged("word")
    list(warm.map(words(0, 3000), whole=True))
    before = calls(warm)
    for rule in (warm, cold):
        list(rule.map(words(3000, 900)))
    assert calls(warm) - before < 0.7 * calls(cold)
