"""How many items have an answer, within an interval."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from askless.reports.views import Block, Grid, View
from askless.reports.wording import counted, label_text


@dataclass(frozen=True, repr=False)
class Count(View):
    """With the stated confidence, the true count is from `low` to `high`."""

    estimate: int
    low: int
    high: int
    items: int
    confidence: float

    def blocks(self) -> Iterator[Block]:
        return self.lead()

    def lead(self) -> Iterator[str]:
        share = f"of {counted(self.items, 'item')} ({self.estimate / max(self.items, 1):.1%})"
        if self.low == self.high:
            yield f"Exactly {self.estimate:,} {share}."
        else:
            yield (
                f"About {self.estimate:,} {share}: from {self.low:,} to {self.high:,}, "
                f"with {100 * self.confidence:g}% confidence."
            )


class LabelCounts(View, dict[Any, Count]):
    """A count for each label, commonest first. The confidence is for each alone."""

    def blocks(self) -> Iterator[Block]:
        rows = [
            [label_text(label), *(f"{n:,}" for n in (each.estimate, each.low, each.high))]
            for label, each in self.items()
        ]
        for each in [*self.values()][:1]:
            items = counted(each.items, "item")
            yield f"{items}, with {100 * each.confidence:g}% confidence for each:"
        yield Grid(["label", "about", "at least", "at most"], rows)

    def to_dict(self) -> dict[str, Any]:
        return {label_text(label): count.to_dict() for label, count in self.items()}
