"""Two more rivals: Jevstiller, and an active-learning loop in scikit-learn with no guarantee."""

import statistics
import sys
import tempfile
from functools import cache
from pathlib import Path

import labels
import numpy as np
import pandas as pd
from bargain_peer import encode, mean_saving
from common import data_folder, print_table
from jevstiller import Config, Jevstiller, Task
from jevstiller.teachers import TeacherOutput
from judged import COLUMNS, Outcome, read_judged, run
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

sys.path.append(str(Path(__file__).resolve().parent.parent / "examples"))
from sentences import MODEL, Embedder

ERROR, SEEDS = 0.05, range(3)
SETS = [*COLUMNS[:2], ("onet_tasks", "gpt4_exposure"), ("banking77", "intent")]
FIRST, GROWTH, PENALTIES = 100, 0.1, (10, 100)
EAGER = {"min_train_samples": 300, "min_calib_samples": 150, "shadow_min_samples": 300}
SETTINGS = [{}, EAGER | {"min_new_samples": 500, "min_samples_per_class": 10}]
SETTINGS += [SETTINGS[1] | {"ood_quantile": 0.999, "fit_headroom": 0.05}]


class Sentences:
    """Jevstiller's encoder."""

    id, dim = MODEL, 384

    def __init__(self):
        self.embed = cache(Embedder())

    def encode(self, texts):
        return np.array([*map(self.embed, texts)], np.float32)


class Recorded:
    """Jevstiller's teacher. The recorded answers have no probabilities."""

    name = "recorded"

    def __init__(self, answers):
        self.answers, self.calls = answers, 0

    def classify(self, texts, task):
        self.calls += len(texts)
        given = map(self.answers.get, texts)
        return [TeacherOutput(a, {b: float(a == b) for b in task.labels}, 1.0) for a in given]


def jevstiller(judged, encoder, settings, seed):
    texts = [" ".join(item[name] for name in judged.features) for item in judged.items]
    teacher = Recorded(
        {t: str(item[judged.column]) for t, item in zip(texts, judged.items, strict=True)}
    )
    texts = np.random.default_rng(seed).permutation(texts)  # It assumes a random order.
    task = Task("task", "Which?", sorted({*teacher.answers.values()}), 1 - ERROR)
    config, wrong = Config(training="inline", seed=seed, train_threads=1, **settings), 0
    with tempfile.TemporaryDirectory() as folder:
        student = Jevstiller(task, teacher, folder, encoder=encoder, config=config)
        for batch in np.array_split(texts, len(texts) // 50):
            results = zip(student.classify_batch(batch.tolist()), batch, strict=True)
            wrong += sum(result.label != teacher.answers[text] for result, text in results)
        student.close()
    return Outcome(len(texts) / teacher.calls, wrong / len(texts), 1.0)


def active_learning(rows, exact, penalty, seed):
    """Its outcomes if it stops on its own estimate of its mistakes, and on their true number."""
    size, stops = len(exact), {}
    is_bought = np.random.default_rng(seed).permutation(size) < FIRST
    while len(stops) < 2:
        model = OneVsRestClassifier(LogisticRegression(C=penalty, solver="liblinear"))
        rest = np.flatnonzero(~is_bought)
        chances = model.fit(rows[is_bought], exact[is_bought]).predict_proba(rows[rest])
        wrong = (model.classes_[chances.argmax(axis=1)] != exact[rest]).sum()
        second, best = np.sort(chances)[:, -2:].T
        for name, mistakes in ("own", (1 - best).sum()), ("true", wrong):
            if mistakes <= ERROR * size:
                stops.setdefault(name, Outcome(size / is_bought.sum(), wrong / size, 1.0))
        is_bought[rest[(best - second).argsort()[: int(GROWTH * is_bought.sum())]]] = True
    return stops["own"], stops["true"]


def row(judged, encoder):
    exact = pd.factorize(pd.Series([item[judged.column] for item in judged.items]))[0]
    if exact.max() == 1:
        ours = [run(judged, seed, whole=True, max_error=ERROR) for seed in SEEDS]
    else:
        ours = [labels.run(judged, seed, None, ERROR) for seed in SEEDS]
    streams = ([jevstiller(judged, encoder, each, seed) for seed in SEEDS] for each in SETTINGS)
    rows = encode(judged)
    loops = [[active_learning(rows, exact, c, seed) for seed in SEEDS] for c in PENALTIES]
    own, true = ([[stops[at] for stops in runs] for runs in loops] for at in (0, 1))
    # Of the settings that keep the limit, if any does.
    own = max(
        own, key=lambda runs: (statistics.mean(e.wrong for e in runs) <= ERROR, mean_saving(runs))
    )
    cells = [judged.label]
    for runs in max(streams, key=mean_saving), own, max(true, key=mean_saving):
        ratio, wrong = mean_saving(ours) / mean_saving(runs), max(each.wrong for each in runs)
        cells.append(f"{mean_saving(runs):.2f}× ({ratio:.2f}), {wrong:.1%}")
    return cells


if __name__ == "__main__":
    folder, sentences = data_folder(__doc__), Sentences()
    header = ["Judge", "Jevstiller", "The loop", "The loop, told when to stop"]
    print_table(header, (row(read_judged(folder, *each), sentences) for each in SETS))
