"""Label thousands of texts with an expensive judge, and pay for only a part of them."""

import tempfile
from pathlib import Path

from docstrings import docstrings, topic_of

import askless

PRICE = 0.001
INTRODUCTION = """\
The job: say what each of {count:,} docstrings of Python's standard library is about.

Real:      the texts, and all that askless does.
Simulated: the judge. It stands for an LLM at ${price} a call, but looks at the docstring's file.
           askless sees only the text, and the answers that it pays for."""
NEW_TEXTS = [
    "Close the socket and drop the connection to the server.",
    "Draw a red circle on the canvas.",
    "Round a decimal to the given precision.",
]


def heading(text):
    print(f"\n\n{text}\n{'=' * len(text)}")


def tour(judge, docs, folder):
    """Returns the labels."""

    def new_labeller():
        cache = Path(folder, "paid.db")
        return askless.Labeller(judge, features="text", max_error=0.05, cache=cache, seed=0)

    heading("1. See the bill first")
    labeller = new_labeller()
    print(labeller.estimate(docs))

    heading("2. Label them all, with at most 5% wrong")
    labels = list(labeller.map(docs))
    print(labeller.report())

    heading("3. Run it again")
    again = new_labeller()
    is_same = list(again.map(docs)) == labels
    print(again.report().bill(), f"The labels are {'the same' if is_same else 'different'}.")

    heading("4. Keep the model, and drop the judge")
    labeller.model().save(path := Path(folder, "topic.model"))
    print(model := askless.load_model(path))
    for text, label in zip(NEW_TEXTS, model.predict(NEW_TEXTS), strict=True):
        print(f"{label:>9}: {text}")
    return labels


def main():
    docs = docstrings()
    print(INTRODUCTION.format(count=len(docs), price=PRICE))
    with tempfile.TemporaryDirectory() as folder:
        labels = tour(askless.resource(topic_of, name="topic", cost=PRICE), docs, folder)
    heading("Was the promise kept?")
    wrong = sum(label != topic_of(doc) for label, doc in zip(labels, docs, strict=True))
    print(f"This judge is free, so we can ask it everything: {wrong / len(docs):.1%} were wrong.")


if __name__ == "__main__":
    main()
