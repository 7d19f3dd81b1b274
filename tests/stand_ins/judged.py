"""Seeded records, and a judge whose answer is their `label`, which no feature may read."""

import random

import askless
from askless import Rule

TOPICS = {True: ["search", "ranking", "index"], False: ["protein", "galaxy", "fluid"]}
FILLER = ["a", "new", "study", "of", "large", "fast", "simple", "models", "for", "with"]


def label(record):
    return record["label"]


def records(size, seed=0, positives=0.4):
    """The title and the score each tell the label. The noise does not."""
    draw = random.Random(seed)
    labels = [draw.random() < positives for _ in range(size)]
    return [
        {
            "id": number,
            "label": true,
            "title": " ".join([*draw.sample(FILLER, 3), draw.choice(TOPICS[true])]),
            "score": draw.gauss(3 if true else -3, 1),
            "noise": draw.random(),
        }
        for number, true in enumerate(labels)
    ]


def judge(function=label, **options):
    return askless.check(function, **{"name": "judge", "cost": 1} | options)


def judged(features="score", check=None, **options):
    check = judge() if check is None else check
    return Rule(check, features=features, **{"max_error": 0.1, "seed": 0} | options)


def calls(rule):
    return rule.report().checks["judge"].asked


def mistakes(answers, items, truth=label):
    return [answer != truth(item) for answer, item in zip(answers, items, strict=True)]
