"""What our scikit-learn classifiers share: labels have two values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from askless.errors import InputError


class BinaryClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _truths(self, labels: NDArray[Any]) -> NDArray[np.bool_]:
        """Set `classes_`, and tell which labels are the second."""
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if (count := len(self.classes_)) != 2:
            raise InputError(
                f"Only binary classification is supported, but y has {count} "
                f"{'class' if count == 1 else 'classes'}. For one label against the rest, "
                "pass y == label."
            )
        return np.asarray(labels == self.classes_[1])
