"""How many items got each label, and which labels the shortcuts may have lost."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from askless.reports.pictures import Bar, Bars
from askless.reports.views import Block, Grid
from askless.reports.wording import label_text

_MOST_ROWS, _MOST_CONFUSIONS = 30, 3


@dataclass(frozen=True)
class LabelReport:
    label: Any
    count: int
    recall: float
    """The share of its items that got it, as the audits suggest. It is rough for a rare label."""


@dataclass(frozen=True)
class Confusion:
    given: Any
    exact: Any
    count: int
    """An estimate, from the audits."""


def summarise(
    given: Counter[Any], confused: Counter[tuple[Any, Any]]
) -> tuple[list[LabelReport], list[Confusion]]:
    """Both commonest first."""
    wrongly, missed = Counter[Any](), Counter[Any]()
    for (label, exact), count in confused.items():
        wrongly[label] += count
        missed[exact] += count
    labels = []
    for label, count in given.most_common():
        found = max(count - wrongly[label], 1)
        labels.append(LabelReport(label, count, found / (found + missed[label])))
    return labels, [Confusion(*pair, count) for pair, count in confused.most_common()]


def label_bars(labels: list[LabelReport]) -> Bars:
    most = labels[0].count
    bars = [Bar(label_text(e.label), e.count / most, f"{e.count:,}") for e in labels[:_MOST_ROWS]]
    return Bars("The labels", "How many items have each of the commonest.", bars)


def label_blocks(
    labels: list[LabelReport], confusions: list[Confusion], *, are_exact: bool
) -> Iterator[Block]:
    """Of many labels, it shows the commonest and those that fare worst."""
    worst = sorted(labels, key=lambda each: each.recall)[: _MOST_ROWS // 2]
    shown = [each for at, each in enumerate(labels) if at < _MOST_ROWS // 2 or each in worst]
    shown = labels if len(labels) <= _MOST_ROWS else shown
    columns = 2 if are_exact else 3
    rows = [[label_text(e.label), f"{e.count:,}", f"{e.recall:.0%}"][:columns] for e in shown]
    yield Grid(["label", "items", "estimated recall"][:columns], rows)
    if len(shown) < len(labels):
        yield f"{len(labels) - len(shown):,} more labels are not shown."
    if confusions:
        commonest = (
            f"{label_text(each.exact)} as {label_text(each.given)} (about {each.count:,})"
            for each in confusions[:_MOST_CONFUSIONS]
        )
        yield f"Mislabelled: {'; '.join(commonest)}."
