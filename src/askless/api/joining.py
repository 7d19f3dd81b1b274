"""A join, as tables of pairs: scout the candidates, widen them, sample the rest, and decide."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from askless.api.running import is_frame, table_of
from askless.budget.guarantee.table_ledger import rate_for
from askless.budget.guarantee.table_limits import Integers
from askless.errors import InputError, SpendingCapError, suggest
from askless.reports.forecast import EVERYTHING, Forecast, Option
from askless.reports.joins import JoinReport
from askless.runtime.checks import Check, Resource
from askless.runtime.costs.counters import with_spending
from askless.runtime.features import Feature, field_of, is_blank, listed_features
from askless.runtime.items import MAX_ITEMS
from askless.stats.sample import Floats
from askless.store.results import Spending
from askless.tables.buying import Buyer, Rounds
from askless.tables.goals.estimating import estimate
from askless.tables.goals.scouting import buy_all, scout
from askless.tables.identity import hash_of
from askless.tables.joins.candidates import Candidates, Pairs
from askless.tables.joins.similarity import Similarity
from askless.tables.joins.vectors import views_of
from askless.tables.memory import Array, Memory
from askless.tables.table import Status

if TYPE_CHECKING:
    from askless.api.rule import Rule

On = Feature | Sequence[Feature] | Mapping[str, str]

_ALL_PAIRS_RANGE = 1.5
_SAMPLED = 40  # near misses, and as many random pairs


class _Settled(NamedTuple):
    """What makes a rerun the same."""

    keys: Array
    widths: Array
    seed: int


class Join:
    """`right` is None for a list's duplicates."""

    def __init__(
        self, rule: "Rule[Any]", left: Any, right: Any, on: On, concurrency: int | None
    ) -> None:
        if rule._budget.max_error is not None:
            raise InputError(
                "max_error means nothing for a join, since nearly every pair is false. "
                "Give min_recall and min_precision instead."
            )
        self._rule, self._concurrency = rule, concurrency
        rule._joined, self._spent_before = None, rule._engine.accounts.spent
        self._given = left, left if right is None else right
        lists = [[*table_of(each)[0]] for each in (left, right) if each is not None]
        self._rows = [row for each in lists for row in each]
        size = len(lists[0])
        self._sides = range(size), range(0 if right is None else size, len(self._rows))
        self._candidates: Candidates | None = None
        self._shown = self._rows
        if all(lists) and len(self._rows) > 1:
            names = on.items() if isinstance(on, Mapping) else ((e, e) for e in listed_features(on))
            if right is None and isinstance(on, Mapping) and any(a != b for a, b in on.items()):
                raise InputError("One list has one name for each field. Give on as that name.")
            views = [view for pair in names for view in self._views(pair, lists)]
            if not views:
                raise InputError('on names what to compare, as in on="name".')
            self._candidates = Candidates(Similarity(views), self._sides)

    def run(self, *, all_pairs: bool) -> Any:
        if (candidates := self._candidates) is None:
            return self._shaped(np.empty(0, int))
        if all_pairs and candidates.all_pairs > MAX_ITEMS:
            raise InputError(
                f"There are {candidates.all_pairs:,} pairs, and the limit for all pairs is "
                f"{MAX_ITEMS:,}. Split a list, or cover only the candidates."
            )
        others = np.empty(0, int), np.empty(0, int)
        with self._rule._working_copy(**self._options(candidates)) as table:
            table._engine.spends_to_cap = self._rule.on_cap == "unknown"
            seed = self._settle(table, candidates)
            if all_pairs:  # They cost little beside the audits, whose size they then settle.
                self._bought(table, candidates.keys)
            else:
                others = candidates.sample_others(_SAMPLED, seed)
            keys = candidates.all_keys() if all_pairs else candidates.keys
            found = self._bought(table, np.concatenate(others))
            pairs = Pairs(self._rows, keys, candidates=candidates.keys if all_pairs else None)
            answers = table.map(
                pairs, whole=True, concurrency=table._runner.concurrency(self._concurrency)
            )
            keys = keys[np.fromiter(map(bool, answers), bool, len(keys))]
            undecided = table.report().undecided - self._rule.report().undecided
        near, far = np.split(found, [len(others[0])])
        self._rule._joined = self._report(candidates, len(pairs), near, far)
        result = self._shaped(np.union1d(keys, np.concatenate(others)[found == 1]))
        if undecided and self._rule.on_cap == "raise":
            raise self._rule._engine.cap_error(len(pairs) - undecided, result)
        return result

    def estimate(self, *, all_pairs: bool) -> Forecast:
        """For the first candidates. Rows with many matches would add more."""
        if (candidates := self._candidates) is None or not len(keys := candidates.keys):
            raise InputError("There are no pairs to ask about. Give it some rows that are alike.")
        embedding = self._rule._engine.accounts.spent - self._spent_before
        goal = partial(estimate, self._rule._has_limits)
        with self._rule._working_copy(**self._options(candidates)) as table:
            forecast, buyer = table._pursue(
                goal, Pairs(self._rows, keys, self._shown), self._concurrency
            )
        rest, price = candidates.all_pairs - len(keys), buyer.stops.dearest
        options = {each.limits: _plus(each, 0, price, embedding) for each in forecast.options}
        sampled = min(2 * _SAMPLED, rest)
        shown = [
            replace(_plus(options[EVERYTHING], rest, price), limits="asking every pair"),
            replace(_plus(options[EVERYTHING], sampled, price), limits="asking every candidate"),
        ]
        if self._rule._has_limits:
            limited = options[forecast.limits]
            covered = _plus(
                options[EVERYTHING], self._audit_rate(buyer) * rest, price, spread=_ALL_PAIRS_RANGE
            )
            shown.append(replace(covered, limits=f"{limited.limits}, over all pairs"))
            shown.append(_plus(limited, sampled, price))
        chosen = shown[-2 if all_pairs else -1]
        figures = {
            name: getattr(chosen, name) for name in ("limits", "calls", "low", "high", "cost")
        }
        return replace(
            forecast,
            **figures,
            noun="candidate",
            options=shown,
            pilot_cost=forecast.pilot_cost + embedding,
        )

    def _views(self, names: tuple[Feature, Feature], lists: list[list[Any]]) -> list[Any]:
        if isinstance(names[0], Resource):
            return views_of(self._fetched(names[0]), f'"{names[0].name}"')
        values = []
        for name, rows in zip(names, lists, strict=False):
            values += (own := [name(e) if callable(name) else field_of(e, name) for e in rows])
            if isinstance(name, str) and all(map(is_blank, own)):
                fields = rows[0].keys() if hasattr(rows[0], "keys") else ()
                hint = suggest(name, map(str, fields)) if fields else "For texts, give on=str."
                side = "the left list" if rows is lists[0] else "the right list"
                hint += " Where the two have different names, give both." * (len(lists) > 1)
                raise InputError(f'on names "{name}", but {side} has no values for it. {hint}')
        if self._shown is self._rows and isinstance(values[0], str):
            self._shown = values
        return views_of(values, f'"{getattr(names[0], "__name__", names[0])}"')

    def _fetched(self, resource: Resource) -> list[Any]:
        """Through the rule's cache, and under its cap."""
        rule = self._rule
        fetch = Check(lambda row, value: True, name=f"has {resource.name}", needs=[resource])
        shared = "cache", "max_spend", "price_per_second", "on_error"
        fetcher = type(rule)(fetch, **{name: rule._options[name] for name in shared})
        fetcher._continue(rule._engine.state(), rule._engine.accounts.shared)
        keys = [resource.key] if resource.key else []
        hashes = [hash_of(row, place, keys) for place, row in enumerate(self._rows)]
        known = rule._runner.keepsakes.embedded.setdefault(resource, {})
        missing = {
            each: row for each, row in zip(hashes, self._rows, strict=True) if each not in known
        }
        concurrency = fetcher._runner.concurrency(self._concurrency)
        try:
            for each, got in zip(
                missing, fetcher.decisions(missing.values(), concurrency=concurrency), strict=True
            ):
                if resource.name in got.values:
                    known[each] = got.values[resource.name]
            return [*map(known.get, hashes)]
        except SpendingCapError:
            raise SpendingCapError(
                f'The rule reached its max_spend before every row had its "{resource.name}", and '
                "so before any pair was asked. Raise max_spend.",
                [],
            ) from None
        finally:
            counters = fetcher._engine.accounts.counters
            copy, money, _ = counters.own_cost(fetcher._program.index[resource.name])
            state = rule._engine.state()
            state.tallies = with_spending(
                state.tallies, [Spending("", copy, resource.name, money, 0)]
            )
            rule._take_in(state)

    def _options(self, candidates: Candidates) -> dict[str, Any]:
        """Those of the rule that decides the pairs. With no limits, it allows no mistake."""
        similarities = Resource(candidates.describe, name="similarities", batch=512, cost=0)
        features = [similarities, *(self._rule._options["features"] or ())]
        limits = {} if self._rule._has_limits else {"max_error": 0, "min_recall": 0}
        return {"features": features, "on_cap": "unknown", **limits}

    def _settle(self, table: "Rule[Any]", candidates: Candidates) -> int:
        """Widen the candidates until their edge is quiet. Returns a seed for the other pairs."""
        if not len(candidates.keys):
            return 0
        memory, name = self._pursue(table, _place_in_memory, candidates.keys)
        if settled := memory.read(name, _Settled):
            candidates.keys, candidates.widths = settled.keys.read(), settled.widths.read()
            return int(settled.seed)
        while True:
            chances = self._pursue(table, scout, candidates.keys)
            widths = candidates.wider(chances)
            if (widths == candidates.widths).all() or widths.sum() > MAX_ITEMS:
                break
            candidates.widen(widths)
        seed = table._engine.seed_for_table("others")
        if not np.isnan(chances).any():
            memory.write(
                name, _Settled(Array.of(candidates.keys), Array.of(candidates.widths), seed)
            )
        return seed

    def _bought(self, table: "Rule[Any]", keys: Integers) -> Floats:
        return self._pursue(table, buy_all, keys) if len(keys) else np.empty(0)

    def _pursue(self, table: "Rule[Any]", goal: Callable[..., Rounds[Any]], keys: Integers) -> Any:
        return table._pursue(goal, Pairs(self._rows, keys), self._concurrency)[0]

    def _audit_rate(self, buyer: Buyer) -> float:
        """The least at which a sample with no catch would vouch for pairs that all seem false."""
        table, budget = buyer.table, self._rule._budget
        is_scored = (table.status == Status.EXACT) | (table.savings > 0)
        chances = np.where(table.status == Status.EXACT, table.answers == 1, table.chances[:, 0])
        matches = float(chances[is_scored].mean()) * len(table) if is_scored.any() else 0
        recall = budget.min_recall or 1
        risk = (1 - budget.confidence) / len(budget.terms)
        return float(rate_for(0, matches * (1 - recall) / recall, risk))

    def _report(
        self, candidates: Candidates, covered: int, near: Floats, far: Floats
    ) -> JoinReport:
        """A pair that has failed counts as a match, for the bound."""
        from scipy.stats import hypergeom

        rest, hits = candidates.all_pairs - covered, int((far != 0).sum())
        risk = 1 - self._rule._budget.confidence
        most = bisect_left(
            range(rest + 1), True, key=lambda n: hypergeom.cdf(hits, rest, n, len(far)) <= risk
        )
        counts = [int(each.sum()) for found in (near, far) for each in (found >= 0, found == 1)]
        return JoinReport(
            candidates.all_pairs, covered, candidates.rows_without, *[*counts, most - 1]
        )

    def _shaped(self, keys: Integers) -> Any:
        left, right = np.divmod(keys, max(len(self._rows), 1))
        if not all(map(is_frame, self._given)):
            return [(self._rows[a], self._rows[b]) for a, b in zip(left, right, strict=True)]
        from askless.runtime.executors.frames import side_by_side

        return side_by_side(self._given[0], left, self._given[1], right - self._sides[1].start)


def _place_in_memory(buyer: Buyer, memory: Memory) -> Rounds[tuple[Memory, str]]:
    yield from ()
    limits = buyer.question.limits
    return memory, f"join {memory.name_for(str(limits), [buyer.table.hashes])}"


def _plus(option: Option, calls: float, price: float, cost: float = 0, spread: float = 1) -> Option:
    """With some more calls, which may be `spread` times as many or as few, and another cost."""
    more = calls, calls / spread, calls * spread
    counts = (
        round(a + b) for a, b in zip((option.calls, option.low, option.high), more, strict=True)
    )
    costs = zip((option.cost, option.low_cost, option.high_cost), more, strict=True)
    return Option(option.limits, *[*counts, *(a + b * price + cost for a, b in costs)])  # type: ignore[arg-type]
