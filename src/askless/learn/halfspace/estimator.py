"""`FuzzyHalfspace`: a classifier that tolerates any noise, by search or through a kernel."""

import warnings
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from askless.errors import InputError
from askless.learn.binary import BinaryClassifier
from askless.learn.halfspace.covering import Covering
from askless.learn.halfspace.geometry import Floats, into_ball, radius, sigmoid
from askless.learn.halfspace.machines import Exact, Expansion, Loss, Nystrom, choose_landmarks
from askless.learn.halfspace.tuning import Machine, Setting, tune
from askless.learn.validation import fit_data, predict_data
from askless.options import one_of, positive, whole

_CHOICES = {
    "method": ("auto", "kernel", "nystrom", "covering"),
    "loss": ("hinge", "absolute"),
    "base": ("rbf", "linear"),
}
_AUTO_ROWS = 10_000
_MAX_ENTRIES = 400_000_000  # of the kernel, which is 3.2 GB
_MAX_LANDMARKS = 5_000


class FuzzyHalfspace(BinaryClassifier):
    """Competes with the best sigmoid of a margin, whatever the noise in the labels.

    Args:
        method: `"kernel"` solves a convex problem over the infinite-dimensional polynomial kernel,
            and `"nystrom"` approximates it for many rows. `"auto"` takes the first up to 10,000
            rows, and then the second. `"covering"` searches among plain halfspaces.
        loss: What the kernel methods minimise. "Trading time for data" uses `"absolute"`.
        base: The inner product inside the kernel. That source uses `"linear"`.
        C: The price of each unit of loss, against the norm. By default, chosen on held-out rows.
        gamma: The RBF base is exp(-gamma·distance²), after standardising. Chosen likewise.
        landmarks: How many centres `"nystrom"` has.
        subsample: How many rows `"covering"` relabels in every way.
        draws: How many such sub-samples it tries.
        steepness: The slope of its sigmoid at zero: its Lipschitz constant L, or 1/μ.
        standardize: Centre and scale the columns, so that most rows lie in the unit ball.
        random_state: For the folds, the landmarks and the sub-samples.

    Attributes:
        method_: The method that gave the model.
        C_, gamma_: What the kernel methods used, or None where they do not apply.
        steepness_: Of the sigmoid in `predict_proba`. The kernel methods fit it on held-out rows.

    Example:
        >>> X, y = [[-2.0], [-1.0], [1.0], [2.0]] * 5, [0, 0, 1, 1] * 5
        >>> FuzzyHalfspace(random_state=0).fit(X, y).predict([[-1.5], [1.5]]).tolist()
        [0, 1]
    """

    def __init__(
        self,
        method: Literal["auto", "kernel", "nystrom", "covering"] = "auto",
        *,
        loss: Loss = "hinge",
        base: Literal["rbf", "linear"] = "rbf",
        C: float | None = None,
        gamma: float | None = None,
        landmarks: int = 300,
        subsample: int = 8,
        draws: int = 30,
        steepness: float = 10.0,
        standardize: bool = True,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.method = method
        self.loss = loss
        self.base = base
        self.C = C
        self.gamma = gamma
        self.landmarks = landmarks
        self.subsample = subsample
        self.draws = draws
        self.steepness = steepness
        self.standardize = standardize
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from labelled rows.

        Args:
            X: An array or a dataframe of numbers.
            y: A label for each row, with two distinct values.

        Returns:
            This estimator, fitted.
        """
        self._check_options()
        values, labels = fit_data(self, X, y, dtype=np.float64)
        signs = np.where(self._truths(labels), 1.0, -1.0)
        self.method_: str = self.method
        if self.method == "auto":
            self.method_ = "kernel" if len(values) <= _AUTO_ROWS else "nystrom"
        self._centre, self._scale = np.zeros(1), np.ones(1)
        if self.standardize:
            scaler = StandardScaler().fit(values)
            self._centre = scaler.mean_
            self._scale = scaler.scale_ * radius(scaler.transform(values))

        rows = self._place(values)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        self._model: Covering | Expansion
        self.C_: float | None
        self.gamma_: float | None
        if self.method_ == "covering":
            self.C_, self.gamma_, self.steepness_ = None, None, self.steepness
            self._model = Covering(rows, signs, self.subsample, self.draws, self.steepness, rng)
        else:
            self._model = self._fit_kernel(rows, signs, rng)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Score rows.

        Args:
            X: Rows with the columns that `fit` saw.

        Returns:
            Each row's margin, which is positive for `classes_[1]`.
        """
        check_is_fitted(self)
        values = predict_data(self, X, dtype=np.float64)
        return self._model.margins(self._place(values))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Classify rows by the sign of their margins.

        Args:
            X: Rows with the columns that `fit` saw.

        Returns:
            A label from `classes_` for each row.
        """
        above = self.decision_function(X) > 0
        return np.take(self.classes_, above)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Estimate class probabilities, as the sigmoid of the margin.

        Args:
            X: Rows with the columns that `fit` saw.

        Returns:
            An array with a column for each of `classes_`.
        """
        margins = self.decision_function(X)
        return sigmoid(np.column_stack([-margins, margins]), self.steepness_)

    def _check_options(self) -> None:
        for name, choices in _CHOICES.items():
            one_of(getattr(self, name), name, choices)
        for name in ("C", "gamma"):
            if (value := getattr(self, name)) is not None:
                positive(value, name)
        positive(self.steepness, "steepness")
        whole(self.landmarks, "landmarks", most=_MAX_LANDMARKS)
        whole(self.subsample, "subsample", least=2)
        whole(self.draws, "draws")

    def _place(self, values: Floats) -> Floats:
        rows = (values - self._centre) / self._scale
        return into_ball(rows) if self.method_ == "covering" or self.base == "linear" else rows

    def _fit_kernel(self, rows: Floats, signs: Floats, rng: np.random.Generator) -> Expansion:
        exact = self.method_ == "kernel"
        if len(rows) > (most := 20_000 if exact else _MAX_ENTRIES // self.landmarks):
            fix = 'Use method="nystrom".' if exact else "Lower landmarks, or fit on a sample."
            raise InputError(
                f'method="{self.method_}" takes up to {most:,} rows, not {len(rows):,}. {fix}'
            )
        machine: Machine = partial(Exact, loss=self.loss)
        if not exact:
            landmarks = choose_landmarks(rows, self.landmarks, rng)
            machine = partial(Nystrom, loss=self.loss, landmarks=landmarks)
        start = Setting(self.C or 10.0, None)
        if self.base == "rbf":
            start = Setting(self.C or 3.0, self.gamma or 0.5 / (rows.var(axis=0).sum() or 1))
        free = [name for name in ("C", "gamma") if getattr(start, name) and not getattr(self, name)]
        self.C_, self.gamma_, self.steepness_ = tune(machine, rows, signs, start, free, rng)
        model = machine(rows, signs, self.gamma_).solve(self.C_)
        if not model.converged:
            message = f"The solver stopped early at C={self.C_:g}. Give a lower C."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return model
