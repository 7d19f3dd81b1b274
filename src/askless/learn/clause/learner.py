"""`ClauseLearner`: predicts from live checks, and learns from true answers as they arrive."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from random import Random
from typing import Any, Literal

from askless.api.clauses import Asker, Attempt, Clause
from askless.api.rule import Rule
from askless.errors import InputError
from askless.learn.clause.method import Method
from askless.learn.clause.paper import OnApprox, Online
from askless.learn.clause.robust import Robust
from askless.logic.expression import Expression, any_of
from askless.options import one_of, whole, within
from askless.runtime.decision import Decision

_OPTIONS = {
    "robust": {"noise"},
    "online": {"probabilities", "rate"},
    "on-approx": {"probabilities", "tolerance", "patience"},
}


@dataclass(frozen=True, kw_only=True, slots=True)
class Prediction(Decision):
    """A decision by the clause that was tried. Keep it until its true answer is known."""

    _receipt: dict[object, Attempt] = field(repr=False, compare=False)
    """Under its learner's key, until the answer is given. So a learner keeps nothing pending."""


class ClauseLearner:
    """Learns which checks' `or` gives the true answers, and pays only for what it asks.

    Args:
        checks: Those to choose from. Each may be an expression, such as `~check`.
        method: `"robust"` needs no more. `"online"` and `"on-approx"` are the paper's, for
            independent checks and answers that are never wrong.
        noise: For `"robust"`: the share of a good check's true outcomes that the answers may
            contradict. 0.1 by default.
        probabilities: For the paper's methods: how often each check is true, in the same order.
        rate: For `"online"`: how often the true answer is true. If in doubt, round up.
        tolerance: For `"on-approx"`: by what share cost may exceed the optimum. 0.25 by default.
        patience: For `"on-approx"`: the misses before it adds a check. Voids the guarantee.
        confidence: The probability that the method's guarantee holds.
        on_error: As for `Rule`.
        price_per_second: As for `Rule`.
        seed: With a price on everything, runs with one seed are identical.

    Example:
        >>> import askless
        >>> negative = askless.check(lambda n: n < 0, name="negative", cost=1)
        >>> even = askless.check(lambda n: n % 2 == 0, name="even", cost=1)
        >>> learner = ClauseLearner([negative, even], seed=0)
        >>> for n in range(200):
        ...     learner.learn(learner.predict(n), answer=n % 2 == 0)
        >>> print(learner.rule().expression)
        even
    """

    def __init__(
        self,
        checks: Iterable[Expression],
        *,
        method: Literal["robust", "online", "on-approx"] = "robust",
        noise: float | None = None,
        probabilities: Sequence[float] | None = None,
        rate: float | None = None,
        tolerance: float | None = None,
        patience: int | None = None,
        confidence: float = 0.95,
        on_error: Literal["raise", "unknown"] = "raise",
        price_per_second: float | None = None,
        seed: int | None = None,
    ) -> None:
        self._checks = _distinct(checks)
        self._options: dict[str, Any] = {
            "on_error": on_error,
            "price_per_second": price_per_second,
            "seed": seed,
        }
        vetted = Rule(any_of(self._checks), **self._options)
        self._method = _start(
            method,
            len(self._checks),
            delta=1 - within(confidence, "confidence", 0.5, 0.999999),
            # The salt keeps these coins independent of data that was made with the same seed.
            coins=Random(None if seed is None else f"askless.ClauseLearner {seed}"),
            noise=noise,
            probabilities=probabilities,
            rate=rate,
            tolerance=tolerance,
            patience=patience,
        )
        self._asker = Asker(
            self._checks,
            raises=on_error == "raise",
            price_per_second=vetted.price_per_second,
        )
        self._lock = threading.RLock()
        self.answers = 0
        """How many true answers it has been given."""
        self.mistakes = 0
        """How many of them differed from the prediction's truth."""

    @property
    def spent(self) -> float:
        """The cost of every prediction so far, trials included."""
        return self._asker.spent

    def predict(self, item: Any, known: Mapping[str, Any] | None = None) -> Prediction:
        """Ask checks until one is true.

        Args:
            item: What the checks are called on.
            known: Results that are already at hand, by name, as in `Rule.decide`.

        Returns:
            A `Prediction`, to pass to `learn` with the true answer.
        """
        return self._prediction(*self._asker.ask(item, self._clause(), known))

    async def apredict(self, item: Any, known: Mapping[str, Any] | None = None) -> Prediction:
        """`predict` on an event loop. Concurrent calls share batches.

        Args:
            item: What the checks are called on.
            known: Results that are already at hand, by name, as in `Rule.decide`.

        Returns:
            A `Prediction`, to pass to `learn` with the true answer.
        """
        return self._prediction(*await self._asker.aask(item, self._clause(), known))

    def learn(self, prediction: Prediction, answer: bool) -> None:
        """Give the true answer for a prediction: at any time, in any order. This calls no check.

        Args:
            prediction: What `predict` returned. Each takes one answer.
            answer: The true answer for its item.
        """
        if not isinstance(prediction, Prediction):
            raise TypeError(f"learn takes what predict returned, not {prediction!r}.")
        if answer not in (True, False):
            raise InputError(f"The answer must be True or False, not {answer!r}.")
        with self._lock:
            if (attempt := prediction._receipt.pop(id(self), None)) is None:
                raise InputError(
                    "This prediction already has its answer, or came from another learner. "
                    "Give each answer once, to the learner that predicted."
                )
            self.answers += 1
            self.mistakes += bool(prediction) != bool(answer)
            self._method.learn(attempt, bool(answer), self._asker.costs())

    def rule(self, **options: Any) -> Rule:
        """Build a rule from the clause learned so far.

        Args:
            **options: Any of `Rule`'s options.

        Returns:
            A new `Rule`, which later answers do not change.
        """
        with self._lock:
            clause = self._method.clause(self._asker.costs())
        return Rule(any_of(self._checks[check] for check in clause), **self._options | options)

    def _clause(self) -> Clause:
        with self._lock:
            return self._method.propose(self._asker.costs())

    def _prediction(self, decision: Decision, attempt: Attempt) -> Prediction:
        given = {each.name: getattr(decision, each.name) for each in fields(Decision)}
        return Prediction(**given, _receipt={id(self): attempt})


def _start(name: str, size: int, *, delta: float, coins: Random, **options: Any) -> Method:
    """The named method, once its options are found to fit it."""
    one_of(name, "method", _OPTIONS)
    given = {option: value for option, value in options.items() if value is not None}
    if unused := sorted(given.keys() - _OPTIONS[name]):
        owner = next(method for method in _OPTIONS if unused[0] in _OPTIONS[method])
        raise InputError(f'method="{name}" takes no {unused[0]}. Drop it, or use method="{owner}".')
    if name == "robust":
        return Robust(size, within(given.get("noise", 0.1), "noise", 0, 0.45), delta, coins)

    listed = given.get("probabilities")
    probabilities = (
        [within(p, "Each probability") for p in listed] if isinstance(listed, Iterable) else []
    )
    if len(probabilities) != size:
        raise InputError(
            f'method="{name}" needs {size} probabilities, one for each check, but got '
            f'{len(probabilities)}. If they are not known, use method="robust".'
        )
    if name == "online":
        return Online(probabilities, within(given.get("rate"), "rate"), coins)
    tolerance = within(given.get("tolerance", 0.25), "tolerance", 1e-6, 0.25)
    patience = whole(given["patience"], "patience") if "patience" in given else None
    return OnApprox(probabilities, tolerance, delta, patience)


def _distinct(checks: Iterable[Expression]) -> tuple[Expression, ...]:
    listed = (checks,) if isinstance(checks, Expression) else tuple(dict.fromkeys(checks))
    if not listed:
        raise InputError("There are no checks to choose from. Give at least one.")
    return listed
