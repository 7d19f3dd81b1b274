import pytest

import askless
from askless import GreedyLearning, InputError, NaiveLearning, Rule


@pytest.mark.parametrize(
    ("checks", "theta", "samples"),
    [(5, 1858.26, 185_826), (10, 2690.04, 538_008), (20, 4041.67, 1_616_670)],
)
def test_the_papers_sample_sizes(checks, theta, samples):
    sizes = NaiveLearning(epsilon=0.2, gamma=0.1, delta=0.05).sizes(checks)
    assert sizes == (samples, pytest.approx(theta, abs=0.005))
    assert GreedyLearning(delta=0.05).sizes(checks) == sizes


@pytest.mark.parametrize(
    ("name", "asked"), [("naive-learning", 100), ("naive-learning-paper", 500)]
)
def test_a_name_selects_the_sizes(name, asked):
    cheap = askless.check(lambda item: True, name="cheap", cost=1)
    dear = askless.check(lambda item: False, name="dear", cost=9)
    rule = Rule(dear | cheap, strategy=name)
    assert all(rule.map(range(500)))
    assert rule.report().checks["dear"].asked == asked


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epsilon": 1}, "epsilon must be above 0 and below 1"),
        ({"gamma": 0.5}, "gamma must be above 0 and below 0.5"),
        ({"delta": "small"}, "delta must be"),
        ({"theta": float("nan")}, "theta must be"),
        ({"samples": 0}, "samples must be a whole number"),
        ({"samples": 2.5}, "samples must be a whole number"),
        ({"samples": 10, "theta": 11}, "Lower theta"),
        ({"samples": 10, "epsilon": 0.1}, "only one of the sets"),
    ],
)
def test_bad_sizes_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        GreedyLearning(**options)
