"""`tradeoff`: should I buy more labels or more compute, and with which learner?"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from askless import options
from askless.errors import InputError, describe
from askless.learn.classes import either, positive_classes
from askless.learn.tradeoffs.learners import Learners, resolve
from askless.learn.tradeoffs.worker import TrialRunner
from askless.reports.progress import StatusLine, live_status
from askless.reports.tradeoff import TIMED_OUT, Measurement, Tradeoff
from askless.runtime.costs.estimator import PRICE_PER_SECOND

_MAX_TEST_ROWS = 5_000
_MIN_ROWS = 20
_FIRST_SIZE = 50


def tradeoff(
    X: Any,
    y: ArrayLike,
    learners: Learners | None = None,
    *,
    positive: Any = None,
    sizes: Iterable[int] | None = None,
    repeats: int = 3,
    time_limit: float = 30.0,
    target_error: float | None = None,
    price_per_label: float | None = None,
    price_per_second: float | None = None,
    progress: bool = True,
    seed: int = 0,
) -> Tradeoff:
    """Measure each learner's error and time at each number of labelled rows.

    Args:
        X, y: Rows and labels, as the learners take them. A quarter, up to 5,000, is held out.
        learners: Classifiers, routers or names, in a list or by name. By default, four usual ones.
        positive: The class to give recall and precision for, by default the later of two. With
            several classes it may be a list, and the task becomes those against the rest.
        sizes: The numbers of rows to learn from. By default, they double from 50.
        repeats: How many shuffles each figure averages.
        time_limit: The seconds after which one fit, with its predictions, is stopped.
        target_error: The share of mistakes to reach. By default, the least seen plus 0.01.
        price_per_label: With it, the result names the cheapest way to reach the target.
        price_per_second: Of compute, as for `Rule`.
        progress: Show it, in a terminal or a notebook.
        seed: For the shuffles, and for learners with no seed of their own.

    Returns:
        A `Tradeoff`, with every measurement and the frontier of rows against time.

    Example:
        >>> X, y = [[0.0], [1.0]] * 20, [0, 1] * 20
        >>> tradeoff(X, y, ["tree"], sizes=[20], repeats=1, progress=False).error()
        0.0
    """
    X, labels = indexable(X, column_or_1d(y))
    check_classification_targets(labels)
    classes = np.unique(labels).tolist()
    if len(labels) < _MIN_ROWS or len(classes) < 2:
        raise InputError(
            f"This needs at least {_MIN_ROWS} rows and two values of the label, "
            f"but has {len(labels):,} and {len(classes)}. Add rows."
        )
    true_for = true = None
    if positive is not None or len(classes) == 2:
        wanted = positive_classes(Counter(labels.tolist()), positive)
        true_for, true = either(wanted), wanted[0]
        if len(classes) > 2:
            labels, classes, true = np.isin(labels, wanted), [False, True], True
    test_rows = min(len(labels) // 4, _MAX_TEST_ROWS)
    named, steps = resolve(learners, classes), _sizes(sizes, len(labels) - test_rows)
    result = Tradeoff(
        points=[],
        true_for=true_for,
        repeats=options.whole(repeats, "repeats"),
        test_rows=test_rows,
        time_limit=options.positive(time_limit, "time_limit"),
        price_per_second=PRICE_PER_SECOND,
    ).at(target_error, price_per_label=price_per_label, price_per_second=price_per_second)
    seed = options.whole(seed, "seed", least=0)
    seeds = np.random.SeedSequence(seed).generate_state(repeats).tolist()

    runner = TrialRunner(X, labels, true, test_rows, time_limit)
    status, points = StatusLine("Starting"), []
    try:
        with live_status(status, enabled=progress):
            for number, (name, learner) in enumerate(named.items(), 1):
                status.text = heading = f"Learner {number} of {len(named)}, {name}"
                for point in _curve(runner, name, learner, steps, seeds):
                    points.append(point)
                    status.text = f"{heading}: measured {point.rows:,} of {steps[-1]:,} rows"
    finally:
        runner.stop()
    if all(point.error is None for point in points):
        last = points[-1]
        raise InputError(f"No fit finished. On {last.rows:,} rows, {last.learner}: {last.note}")
    return replace(result, points=points)


def _sizes(given: Iterable[int] | None, available: int) -> list[int]:
    if given is None:
        doubled = (_FIRST_SIZE << step for step in range(available.bit_length()))
        return [*(size for size in doubled if size < 0.8 * available), available]
    sizes = sorted({options.whole(size, "Each size", least=2) for size in given})
    if not sizes or sizes[-1] > available:
        raise InputError(
            f"Give sizes of up to {available:,}: the rows that are left after holding some out."
        )
    return sizes


def _curve(
    runner: TrialRunner, name: str, learner: Any, sizes: list[int], seeds: list[int]
) -> Iterator[Measurement]:
    """It gives up after two time-outs in a row. One may only mean too few rows for a search."""
    time_outs = 0
    for rows in sizes:
        if time_outs == 2:
            return
        point = _point(runner, name, learner, rows, seeds)
        time_outs = time_outs + 1 if point.note == TIMED_OUT else 0
        yield point


def _point(
    runner: TrialRunner, name: str, learner: Any, rows: int, seeds: list[int]
) -> Measurement:
    """Every repeat must finish, since the mean of those that happen to would flatter a learner."""
    trials = []
    for seed in seeds:
        try:
            trial = runner.trial(learner, rows, seed)
        except Exception as error:
            return Measurement(learner=name, rows=rows, note=describe(error))
        if trial is None:
            return Measurement(learner=name, rows=rows, note=TIMED_OUT)
        trials.append(trial)
    errors, seconds, found, true, flagged = np.array(trials).T
    return Measurement(
        learner=name,
        rows=rows,
        error=float(errors.mean()),
        errors=errors.tolist(),
        seconds=float(np.median(seconds)),
        recall=float(found.sum() / true.sum()) if true.any() else None,
        precision=float(found.sum() / flagged.sum()) if flagged.any() else None,
    )
