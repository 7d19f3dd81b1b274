"""BARGAIN, from the `bargain` package, with a proxy trained on answers that it pays for."""

import re
import statistics
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd
from BARGAIN import BARGAIN_A, BARGAIN_PR, BARGAIN_R, Oracle, Proxy
from judged import Outcome
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import scale

TRAINING_SIZES = (500, 1000, 2000, 4000)
RECALL_SAMPLES = (500, 1000, 2000, 4000)


class Scores(Proxy):
    """Its records are places in arrays, so it needs no pool of threads."""

    def __init__(self, answers, chances):
        super().__init__(verbose=False)
        self.answers, self.chances = answers, chances

    def get_preds_and_scores(self, indxs, data_records):
        return self.answers[indxs], self.chances[indxs]


class Judge(Oracle):
    def __init__(self, answers, tolerance):
        super().__init__(verbose=False, max_workers=1)
        self.answers, self.tolerance, self.asked = answers, tolerance, set()

    def oracle_func(self, record, proxy_output):
        self.asked.add(record)
        answer = self.answers[record]
        return proxy_output != "" and abs(answer - proxy_output) <= self.tolerance, answer


def tokens(text):
    """Words, pairs of words and five-letter prefixes. Each Chinese character is a word."""
    words = re.findall(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+", text.lower())
    return [*words, *map(" ".join, pairwise(words)), *(f"{word[:5]}-" for word in words)]


def encode(judged):
    table = pd.DataFrame(judged.items)[judged.features]
    if judged.features[0] == "text":
        hashing = HashingVectorizer(analyzer=tokens, binary=True, alternate_sign=False)
        rows = hashing.transform(table.agg(" ".join, axis=1))
        return rows[:, rows.getnnz(axis=0) > 0]
    return scale(pd.get_dummies(table).to_numpy(float))


def at_best(judged, limits, seeds, tolerance=0):
    """For each of some limits, the outcomes with the settings that prove best in hindsight."""
    rows, answers = encode(judged), pd.Series([item[judged.column] for item in judged.items])
    exact = answers.factorize()[0] if answers.dtype.kind == "O" else answers.to_numpy(int)
    proxies = [[train(rows, exact, n, seed, tolerance) for seed in seeds] for n in TRAINING_SIZES]
    for limit in limits:
        tries = (
            [
                run(exact, *proxy, way, seed, tolerance)
                for proxy, seed in zip(by_seed, seeds, strict=True)
            ]
            for by_seed in proxies
            for way in ways(**limit)
        )
        yield max(tries, key=mean_saving)


def mean_saving(outcomes):
    return statistics.mean(outcome.saving for outcome in outcomes)


def train(rows, exact, size, seed, tolerance):
    """The items that are left after training, and the proxy's answers and chances for them."""
    training, rest = np.split(np.random.default_rng(seed).permutation(len(exact)), [size])
    model = OneVsRestClassifier(LogisticRegression(C=10, solver="liblinear", random_state=seed))
    chances = model.fit(rows[training], exact[training]).predict_proba(rows[rest])
    chances = chances @ (abs(model.classes_[:, None] - model.classes_) <= tolerance)
    return rest, Scores(model.classes_[chances.argmax(axis=1)], chances.max(axis=1))


def ways(max_error=None, min_recall=None, min_precision=None):
    if max_error:
        return [partial(accurately, max_error)]
    if min_precision:
        return [partial(with_both, min_recall)]
    return [partial(with_recall, min_recall, sample) for sample in RECALL_SAMPLES]


def accurately(max_error, exact, rest, scores, judge, seed):
    """The items that are left get the whole table's allowance, here and below."""
    target = 1 - max_error * len(exact) / len(rest)
    cascade = BARGAIN_A(scores, judge, target, 0.05, M=50, verbose=False, seed=seed)
    return cascade.process(np.arange(len(rest)))


def with_both(share, exact, rest, scores, judge, seed):
    target = 1 - (1 - share) * exact.sum() / exact[rest].sum()
    cascade = BARGAIN_PR(scores, judge, 0.05, target, verbose=False, seed=seed)
    return np.isin(np.arange(len(rest)), cascade.process(np.arange(len(rest))))


def with_recall(share, sample, exact, rest, scores, judge, seed):
    """Keeping every item has full recall, so what it keeps is then confirmed, as askless's is."""
    target = 1 - (1 - share) * exact.sum() / exact[rest].sum()
    kept = BARGAIN_R(scores, judge, 0.05, target, sample, seed=seed).process(np.arange(len(rest)))
    judge.asked.update(kept)
    return np.isin(np.arange(len(rest)), kept) & exact[rest]


def run(exact, rest, scores, way, seed, tolerance):
    judge, answers = Judge(exact[rest], tolerance), exact.copy()
    answers[rest] = way(exact, rest, scores, judge, seed)
    calls, wrong = len(exact) - len(rest) + len(judge.asked), abs(answers - exact) > tolerance
    return Outcome(len(exact) / calls, wrong.mean(), answers[exact == 1].mean())
