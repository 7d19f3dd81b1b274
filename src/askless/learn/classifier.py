"""The migration of pickled estimators of version 1, which look for their class here."""

from typing import Any

from askless.learn.rules import classifier
from askless.learn.rules.splits import Split


class RuleClassifier:
    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_saved" in state:  # It was fitted.
            splits = [Split((1,), (0,), state["_saved"].rule)]
            state |= {"_splits": splits, "positive_": state["classes_"].tolist()[1]}
        self.__class__ = classifier.RuleClassifier
        self.__setstate__({"positive": None} | state)
