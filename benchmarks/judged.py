"""The data sets with real judges, which several benchmarks share."""

import gc
import statistics
from functools import lru_cache
from typing import NamedTuple

import pandas as pd

import askless
from askless.runtime import features as reader

SEEDS = range(5)
COLUMNS = [
    ("arxiv_llm", "deepseek_ge4"),
    ("banking77", "transfer"),
    ("goemotions", "admiration"),
    ("goemotions", "gratitude"),
    ("imdb_scores", "google_positive"),
    ("bank_calls", "subscribed"),
]


class Judged(NamedTuple):
    """Items, the fields that describe them, and the column with the judge's answers."""

    name: str
    items: list[dict]
    features: list[str]
    column: str

    @property
    def label(self):
        return f"`{self.name}`, `{self.column}`"

    def check(self, column=None):
        column = column or self.column
        return askless.check(lambda item: item[column], name=column, cost=1)


def read_judged(data, name, column):
    table = pd.read_csv(data / "judged" / name / "items.csv.gz", keep_default_na=False)
    features = {
        "imdb_scores": ["proxy_score"],
        "bank_calls": [each for each in table if each not in ("text", "subscribed")],
        "onet_tasks": ["text", "occupation"],
    }
    table["row"] = range(len(table))  # Or rows with the same answers would pass for identical.
    return Judged(name, table.to_dict("records"), features.get(name, ["text"]), column)


def read_features_once():
    """Let runs on the same items share their hashed features. It changes no result."""
    extract = reader.extract
    remembered = lru_cache(60_000)(lambda pairs: extract(dict(pairs)))
    reader.extract = lambda values: remembered(tuple(values.items()))
    gc.set_threshold(100_000)


class Outcome(NamedTuple):
    saving: float
    """Items for each call of the judge."""
    wrong: float
    recall: float


def run(judged, seed, *, whole=False, **options):
    """One pass from a cold start."""
    rule = askless.Rule(judged.check(), seed=seed, **{"features": judged.features} | options)
    answers = list(rule.map(judged.items, whole=True) if whole else rule.map(judged.items))
    exact = [bool(item[judged.column]) for item in judged.items]
    pairs = list(zip(answers, exact, strict=True))
    return Outcome(
        len(exact) / rule.report().checks[judged.column].asked,
        statistics.mean(answer != right for answer, right in pairs),
        sum(answer and right for answer, right in pairs) / sum(exact),
    )


def summary(outcomes):
    savings = [outcome.saving for outcome in outcomes]
    return f"{statistics.mean(savings):.2f}× ({min(savings):.2f}×)"
