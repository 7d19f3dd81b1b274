"""The goal of a model to keep: fit one to a table's exact answers, and test it on its sample."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from askless.budget.guarantee.table_limits import Integers
from askless.errors import InputError
from askless.runtime.calls.call import Gather
from askless.runtime.evaluation import untagged
from askless.stand_ins.classifier import Classifier
from askless.stand_ins.encoding import Encoded, Encoder
from askless.stand_ins.features import Features
from askless.stand_ins.hashing import SLOTS, UNSPACED
from askless.stand_ins.table_model import Corpus
from askless.tables.buying import Buyer, Rounds
from askless.tables.table import Status

_MOST_EXAMPLES, _MOST_TESTS = 20_000, 2000
_TEST_SHARE = 0.2  # of a table that was bought in full
_CHUNK = 256
_WORDS = 8
_CANDIDATES, _FEWEST_SIGHTINGS, _READ = 4000, 3, 2000
_WORD = re.compile(rf"[^\W\d{UNSPACED}]{{2,}}|(?=([{UNSPACED}]{{2}}))")


class Lesson(NamedTuple):
    """What a finished table keeps for `model`. The items to test on come last."""

    items: list[Any]
    answers: list[Any]
    tests: int
    gather: Gather


class Exported(NamedTuple):
    encoder: Encoder
    classifier: Classifier
    words: list[list[str]]
    """For each label."""
    agreed: int = 0
    tested: int = 0


def lesson_of(buyer: Buyer, gather: Gather) -> Lesson:
    table, coins = buyer.table, np.random.default_rng(0)
    rows = table.having(Status.EXACT)
    rows = coins.permutation(rows[table.answers[rows] >= 0])
    is_test = table.is_sample[rows]
    if not table.has(Status.OPEN, Status.SHORTCUT, Status.CAPPED):
        is_test = np.arange(len(rows)) < min(_TEST_SHARE * len(rows), _MOST_TESTS)
    tests = rows[is_test][:_MOST_TESTS]
    rows = np.concatenate([rows[~is_test][:_MOST_EXAMPLES], tests])
    answers = [*map(buyer.question.meaning, table.answers[rows].tolist())]
    return Lesson([*map(untagged, buyer.take(rows))], answers, len(tests), gather)


def export(lesson: Lesson, buyer: Buyer) -> Rounds[Exported]:
    """The buyer's rows are the lesson's items."""
    encoder, words, question = Encoder(), np.zeros(SLOTS, int), buyer.question
    parts, kept, seen = [], list[int](), Counter[tuple[int, str]]()
    for start in range(0, len(lesson.items), _CHUNK):
        rows = np.arange(start, min(start + _CHUNK, len(lesson.items)))
        features = yield from buyer.describe(rows)
        if sound := [each for each in features if each]:
            parts.append(encoder.encode_all(sound, words))
            kept += [row for row, each in zip(rows.tolist(), features, strict=True) if each]
            seen.update(word for each in sound for word in _words_of(each))
    is_test = np.array(kept) >= len(lesson.items) - lesson.tests
    if is_test.all():
        raise InputError("There are no answers to learn from. Run a larger table first.")
    encoded, answers = Encoded.stacked(parts), [lesson.answers[row] for row in kept]
    labels = answers[: (~is_test).sum()]
    corpus = Corpus.of(encoded, words)
    classifier = Classifier.fitted(encoded.part(~is_test), labels, corpus, question.tolerance)
    choices = classifier.choose(encoded.part(is_test))
    numbers: Integers = np.array([*map(question.number, classifier.labels)])
    exact = np.array([*map(question.number, answers[len(labels) :])], int)
    right = ~question.limits.differ(numbers[choices.best], exact)
    classifier.calibrate(choices, right)
    telling = _telling_words(seen, encoder, classifier)
    return Exported(encoder, classifier, telling, int(right.sum()), len(right))


def _words_of(features: Features) -> set[tuple[int, str]]:
    """Where a script has no spaces, a pair of characters is the nearest to a word."""
    matches = ((key, _WORD.finditer(text[:_READ].casefold())) for key, text in features.texts)
    return {(key, match[0] or match[1]) for key, found in matches for match in found}


def _telling_words(
    seen: Counter[tuple[int, str]], encoder: Encoder, classifier: Classifier
) -> list[list[str]]:
    """Those that would most move a text toward each label."""
    common = [pair for pair in seen.most_common(_CANDIDATES) if pair[1] >= _FEWEST_SIGHTINGS]
    if not common:
        return [[] for _ in classifier.labels]
    texts: Sequence[tuple[int, str]] = [text for text, _ in common]
    scores = classifier.choose(
        encoder.encode_all([Features([text], [], {}, {}) for text in texts])
    ).scores
    pulls = (scores - np.median(scores, axis=0)) * np.array(
        [[count] for _, count in common]
    ) ** 0.15
    ranked = np.argsort(-pulls, axis=0, kind="stable")[: 2 * _WORDS].T
    return [[*dict.fromkeys(texts[at][1] for at in each)][:_WORDS] for each in ranked]
