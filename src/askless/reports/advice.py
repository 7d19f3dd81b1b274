"""Why a whole table saved no more, and what looser limits would have cost."""

from collections.abc import Iterator
from dataclasses import dataclass

_CAUSES = {
    "size": "The table is too small to save on: spot checks would cost as much as they spared.",
    "noise": (
        "About {noise:.1%} of even the surest predictions were wrong. The judge may be "
        "inconsistent, or see more than the features."
    ),
    "one-sided limit": (
        "Most calls confirmed answers that no limit lets it predict. Give min_precision and "
        "min_recall together to save on both kinds."
    ),
    "rare answer": (
        "Protecting the rarer answer limited the saving. To say how much of it may be lost, "
        "give min_recall."
    ),
    "failures": "Failed calls limited the saving, since a failed spot check counts as a mistake.",
    "feature prices": "The features cost more than they saved, so it stopped buying them.",
    "audits": "Most calls were spot checks, whose number hardly grows with the table.",
    "doubt": "Most calls went on items that it was unsure of. Better features would save more.",
}


@dataclass(frozen=True)
class TableAdvice:
    limited_by: str
    """Size, noise, a one-sided limit, a rare answer, failures, feature prices, audits or doubt."""
    asked: int
    """How many items needed an expensive call."""
    noise: float
    """The share of the safest predictions that were wrong."""
    looser: str | None
    asked_if_looser: int | None
    """An estimate."""

    def blocks(self) -> Iterator[str]:
        yield _CAUSES[self.limited_by].format(noise=self.noise)
        if self.looser and self.asked_if_looser:
            about = round(self.asked_if_looser, 2 - len(str(self.asked_if_looser)))
            yield f"With {self.looser}, it would ask about {about:,} items, not {self.asked:,}."
