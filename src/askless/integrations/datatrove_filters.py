"""datatrove's filters as checks: which of them may move, and how to ask one."""

from collections.abc import Callable
from typing import Any, Self, TypeVar

from datatrove.data import Document
from datatrove.pipeline.base import PipelineStep
from datatrove.pipeline.filters.base_filter import BaseFilter, get_filter_result

from askless.errors import InputError
from askless.runtime.checks import Check

Filter = TypeVar("Filter", bound=BaseFilter)

# Left out on purpose: C4QualityFilter rewrites the text, SamplerFilter draws random numbers,
# LambdaFilter could do anything, and LanguageFilter writes metadata that later filters and the
# file names of exclusion writers may read.
_MOVABLE: dict[str, Callable[[Any], bool]] = {
    "C4BadWordsFilter": lambda step: not step.keep_fraction,  # any other value samples
    "C4ParagraphFilter": lambda _: True,
    "FastTextClassifierFilter": lambda step: (
        step.filter_mode == "DOCUMENT" and not step.save_labels_in_metadata
    ),
    "FineWebQualityFilter": lambda _: True,
    "GopherQualityFilter": lambda _: True,
    "GopherRepetitionFilter": lambda _: True,
    "NGramsDecontFilter": lambda _: True,  # it writes only on the documents that it drops
    "RegexFilter": lambda _: True,
    "UnigramLogProbFilter": lambda _: True,
    "URLFilter": lambda _: True,
}


class Verdict(int):
    """What a filter said, as 1 or 0. datatrove's own `(False, reason)` is no outcome."""

    reason: str | None

    def __new__(cls, kept: object, reason: str | None = None) -> Self:
        verdict = super().__new__(cls, bool(kept))
        verdict.reason = reason
        return verdict


def movable(step: Filter, *, exact: bool = False) -> Filter:
    """Declare that a filter may change places with its neighbours, and return it.

    It must keep no state between documents, leave the text of those it keeps alone, and write no
    metadata that its neighbours use. With `exact`, an error budget never assumes its outcome.
    """
    if not isinstance(step, BaseFilter) or type(step).run is not BaseFilter.run:
        raise InputError(
            f"Only a BaseFilter with no run method of its own can move, and {step!r} is not one. "
            "Leave movable out, or wrap a function in LambdaFilter."
        )
    step.askless_options = {"exact": exact}
    return step


def may_move(step: PipelineStep) -> bool:
    """Whether a step is known or declared to be safe to move. A subclass could do anything."""
    kind = type(step)
    known = _MOVABLE.get(kind.__name__) if kind.__module__.startswith("datatrove.") else None
    return hasattr(step, "askless_options") or (known is not None and known(step))


def as_check(name: str, step: BaseFilter) -> Check:
    """A check that calls a filter as datatrove does, and times it in the filter's statistics."""
    batched = step.batch_size > 1

    def verdicts(documents: list[Document]) -> list[Verdict]:
        if batched:
            step.stat_update("batches")
        texts = [document.text for document in documents]
        try:
            with step.track_time("batch" if batched else None):
                return [Verdict(*get_filter_result(each)) for each in step.filter_batch(documents)]
        finally:
            # fastText blanks what it drops, which an earlier filter might have excluded whole.
            for document, text in zip(documents, texts, strict=True):
                document.text = text

    options = getattr(step, "askless_options", {})
    if batched:
        return Check(verdicts, name=name, batch=step.batch_size, **options)
    return Check(lambda document: verdicts([document])[0], name=name, **options)


def count(step: BaseFilter, document: Document, verdict: Verdict) -> None:
    """Add a document to a filter's statistics, under datatrove's labels."""
    step.stat_update("total", "forwarded" if verdict else "dropped")
    if verdict:
        step.update_doc_stats(document)
    elif verdict.reason:
        step.stat_update(f"dropped_{verdict.reason}")


def exclude(step: BaseFilter, document: Document, verdict: Verdict, rank: int) -> None:
    """Hand a dropped document to a filter's exclusion writer, with the reason."""
    if step.exclusion_writer:
        if verdict.reason:
            document.metadata["filter_reason"] = verdict.reason
        step.exclusion_writer.write(document, rank)
