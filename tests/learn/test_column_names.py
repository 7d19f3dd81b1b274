import polars as pl
import pytest

from askless.learn import FuzzyHalfspace, RuleClassifier, ThreeTermDNF

FRAME = pl.DataFrame({"wet": [0, 0, 1, 1] * 10, "cold": [0, 1] * 20})


@pytest.mark.filterwarnings("error:X .* feature names")
@pytest.mark.parametrize("learner", [RuleClassifier(steps=20), ThreeTermDNF(), FuzzyHalfspace()])
def test_polars_column_names_are_kept_and_checked(learner):
    labels = FRAME["wet"].to_list()
    assert learner.fit(FRAME, labels).feature_names_in_.tolist() == ["wet", "cold"]
    assert learner.predict(FRAME).tolist() == labels
    with pytest.raises(ValueError, match="feature names should match"):
        learner.predict(FRAME.select("cold", "wet"))
