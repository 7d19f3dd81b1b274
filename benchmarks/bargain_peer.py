"""BARGAIN, from the `bargain` package, with a proxy trained on answers that it pays for."""

import re
import statistics
from itertools import pairwise

import numpy as np
import pandas as pd
from BARGAIN import BARGAIN_A, Oracle, Proxy
from judged import Outcome
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

TRAINING_SIZES = (500, 1000, 2000, 4000)


class Scores(Proxy):
    """Its records are places in an array of chances, so it needs no pool of threads."""

    def __init__(self, chances):
        super().__init__(verbose=False)
        self.chances = chances

    def get_preds_and_scores(self, indxs, data_records):
        chances = self.chances[indxs]
        return chances > 0.5, np.maximum(chances, 1 - chances)


class Judge(Oracle):
    def __init__(self, answers):
        super().__init__(verbose=False, max_workers=1)
        self.answers, self.asked = answers, set()

    def oracle_func(self, record, proxy_output):
        self.asked.add(record)
        return self.answers[record] == proxy_output, self.answers[record]


def tokens(text):
    """Words, pairs of words and five-letter prefixes. Each Chinese character is a word."""
    words = re.findall(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+", text.lower())
    return [*words, *map(" ".join, pairwise(words)), *(f"{word[:5]}-" for word in words)]


def encode(judged):
    table = pd.DataFrame(judged.items)[judged.features]
    if judged.features == ["text"]:
        hashing = HashingVectorizer(analyzer=tokens, binary=True, alternate_sign=False)
        return hashing.transform(table["text"])
    return scale(pd.get_dummies(table).to_numpy(float))


def outcomes_at_best(judged, max_errors, seeds):
    """For each `max_error`, the outcomes with the training size that proves best in hindsight."""
    rows, exact = encode(judged), np.array([bool(item[judged.column]) for item in judged.items])
    by_size = []
    for size in TRAINING_SIZES:
        proxies = {seed: train(rows, exact, size, seed) for seed in seeds}
        by_size.append({e: [run(exact, *proxies[s], e, s) for s in seeds] for e in max_errors})
    return {e: max((each[e] for each in by_size), key=mean_saving) for e in max_errors}


def mean_saving(outcomes):
    return statistics.mean(outcome.saving for outcome in outcomes)


def train(rows, exact, size, seed):
    """The items that are left after training, and the proxy's chances for them."""
    training, rest = np.split(np.random.default_rng(seed).permutation(len(exact)), [size])
    model = LogisticRegression(C=10, solver="liblinear", random_state=seed)
    return rest, model.fit(rows[training], exact[training]).predict_proba(rows[rest])[:, 1]


def run(exact, rest, chances, max_error, seed):
    """The items that are left get the whole table's allowance."""
    judge, target = Judge(exact[rest]), 1 - max_error * len(exact) / len(rest)
    cascade = BARGAIN_A(Scores(chances), judge, target, 0.05, M=50, verbose=False, seed=seed)
    answers = exact.copy()
    answers[rest] = cascade.process(np.arange(len(rest)))
    calls = len(exact) - len(rest) + len(judge.asked)
    return Outcome(len(exact) / calls, np.mean(answers != exact), answers[exact].mean())
