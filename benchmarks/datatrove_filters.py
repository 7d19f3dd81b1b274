"""datatrove's own filters on real pages, with and without askless. Also needs spaCy."""

import argparse
import gzip
import json
import time
from pathlib import Path

from common import print_table
from datatrove.data import Document
from datatrove.pipeline.filters import (
    C4ParagraphFilter,
    C4QualityFilter,
    FineWebQualityFilter,
    GopherQualityFilter,
    GopherRepetitionFilter,
)
from datatrove.utils.logging import logger

from askless.integrations.datatrove import Reorder


def pipelines():
    repetition, quality = GopherRepetitionFilter(), GopherQualityFilter()
    fineweb, paragraphs = FineWebQualityFilter(), C4ParagraphFilter()
    c4 = C4QualityFilter(filter_no_terminal_punct=False)
    return {
        "FineWeb's order, in which C4 must stay third": [repetition, quality, c4, fineweb],
        "Four that may move, dearest first": [repetition, quality, fineweb, paragraphs],
        "The same, cheapest first": [paragraphs, fineweb, quality, repetition],
    }


def stream(steps, pages):
    documents = (Document(page["text"], page["id"]) for page in pages)
    for step in steps:
        documents = step(documents)
    return documents


def race(streams):
    """How many documents two streams keep, and each one's CPU seconds.

    They take turns, a kept document at a time, so that a change in the machine's speed hits both.
    """
    kept, seconds = 0, [0.0, 0.0]
    while True:
        documents = []
        for side in (kept % 2, 1 - kept % 2):
            start = time.process_time()
            documents.append(next(streams[side], None))
            seconds[side] += time.process_time() - start
        assert documents[0] == documents[1], "The documents differ."
        if documents[0] is None:
            return kept, *seconds
        kept += 1


def rows(pages):
    for name, filters in pipelines().items():
        list(stream(filters, pages[:5]))  # loads the tokenizer, which neither side should pay for
        kept, before, after = race([stream(filters, pages), stream([Reorder(filters)], pages)])
        yield name, len(pages), kept, f"{before:.1f}", f"{after:.1f}", f"{before / after:.2f}×"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds corpus/")
    parser.add_argument("--pages", type=int, default=300, help="how many, evenly spread")
    arguments = parser.parse_args()
    with gzip.open(arguments.data / "corpus/web.jsonl.gz") as lines:
        pages = [json.loads(line) for line in lines]
    pages = pages[:: max(len(pages) // arguments.pages, 1)][: arguments.pages]
    logger.disable("askless")
    header = ["Filters", "Pages", "Kept by both", "datatrove, CPU s", "askless, CPU s", "Speed-up"]
    print_table(header, rows(pages))


if __name__ == "__main__":
    main()
