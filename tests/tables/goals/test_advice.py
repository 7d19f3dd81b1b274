"""What the report says of a table that saved little."""

import numpy as np
import pytest

from tests.stand_ins.judged import calls, judged, records

ITEMS = records(3000)
FLIPPED = [each | {"label": each["label"] ^ (each["noise"] < 0.03)} for each in ITEMS]
BLURRED = [each | {"score": each["score"] + 12 * each["noise"]} for each in ITEMS]
RARE = [each | {"label": each["noise"] < 0.03} for each in ITEMS]


def run(items, features="score", **limits):
    list((rule := judged(features, **limits)).map(items, whole=True))
    return rule


def test_it_measures_a_judges_noise_and_foretells_a_looser_limit():
    report = run(FLIPPED, max_error=0.02, seed=2).report()
    advice = report.budget.advice
    assert (advice.limited_by, advice.looser) == ("noise", "max_error=0.05")
    looser = [calls(run(FLIPPED, max_error=0.05, seed=seed)) for seed in range(3)]
    assert 0.015 < advice.noise < 0.045
    assert 0.5 < advice.asked_if_looser / np.median(looser) < 2
    assert "The judge may be inconsistent" in str(report)


@pytest.mark.parametrize(
    ("items", "options", "cause"),
    [
        (ITEMS[:40], {}, "size"),
        (ITEMS, {"max_error": None, "min_recall": 0.9}, "one-sided limit"),
        (RARE, {"max_error": 0.2}, "rare answer"),
        (ITEMS, {"features": "title", "max_error": 0.01}, "audits"),
        (BLURRED, {"max_error": 0.03}, "doubt"),
    ],
)
def test_it_names_what_limited_the_saving(items, options, cause):
    assert run(items, **options).report().budget.advice.limited_by == cause
