import random
import re

import numpy as np

from askless import Rule, check
from askless.stand_ins.hashing import split_words, text_slots


def test_texts_are_split_into_words_and_single_marks():
    coins, letters = random.Random(0), [*map(chr, range(128)), *"éÿ\xa0\ud83d"]
    texts = ["".join(coins.choices(letters, k=coins.randrange(20))) for _ in range(2000)]
    found = [[word.decode(errors="surrogatepass") for word in each] for each in split_words(texts)]
    assert found == [re.findall(r"\w+|\S", text) for text in texts]


def test_any_number_of_texts_get_the_slots_that_each_gets_alone():
    texts = [f"text {number}" for number in range(20_000)]
    slots, counts = text_slots(7, texts)
    for at in (0, 16_383, 16_384, 19_999):
        start = counts[:at].sum()
        assert np.array_equal(slots[start : start + counts[at]], text_slots(7, [texts[at]])[0])


def test_a_table_of_texts_can_have_a_judge_with_a_very_large_batch():
    texts = [f"{'cat' if number % 3 else 'dog'} {number}" for number in range(60_000)]
    judge = check(lambda batch: ["cat" in each for each in batch], name="cat", cost=1, batch=20_000)
    rule = Rule(judge, features=str, max_error=0.05, seed=0)
    assert list(rule.map(texts, whole=True)) == ["cat" in each for each in texts]
    assert rule.report().spent < len(texts)
