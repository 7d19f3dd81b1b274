"""The demo's job from end to end, with a real sentence model as the judge.

pip install --group examples
python examples/small_model.py --compare
"""

import argparse
import tempfile

import numpy as np
from demo import heading, tour
from docstrings import docstrings
from sentences import MODEL, Embedder

import askless

DESCRIPTIONS = {
    "Network sockets, connections, hosts, ports and IP addresses.": "network",
    "HTTP requests and responses, URLs, cookies and web servers.": "network",
    "Sending and receiving email: SMTP, IMAP, MIME messages and their headers.": "network",
    "Windows, widgets, colours and drawing.": "graphics",
    "Numbers, decimals and arithmetic.": "numbers",
    "Files, directories, paths, streams and archives.": "other",
    "Dates and times.": "other",
    "Strings, text, encodings, parsing and formatting.": "other",
    "Classes, objects, types, functions and modules.": "other",
    "Lists, dictionaries, sets and iterators.": "other",
    "Threads, processes, locks, queues and tasks.": "other",
    "Logging, debugging, testing and exceptions.": "other",
    "Return, get or set a value.": "other",
}


class Judge:
    """Gives the topic whose description is nearest to a text in meaning."""

    def __init__(self):
        self.embed = Embedder()
        self.topics = np.array([*map(self.embed, DESCRIPTIONS)])

    def __call__(self, text):
        return [*DESCRIPTIONS.values()][(self.topics @ self.embed(text)).argmax()]


def main():
    parser = argparse.ArgumentParser(description="Say what each docstring is about.")
    parser.add_argument("--items", type=int, help="read only this many docstrings")
    parser.add_argument("--compare", action="store_true", help="also ask about all the rest")
    options = parser.parse_args()

    docs, judge = docstrings()[: options.items], Judge()
    topic = askless.resource(lambda doc: judge(doc["text"]), name="topic", version=MODEL)
    with tempfile.TemporaryDirectory() as folder:
        labels = tour(topic, docs, folder)  # It has no price, so its cost is its time.
    if options.compare:
        heading("Was the promise kept?")
        wrong = sum(label != topic(doc) for label, doc in zip(labels, docs, strict=True))
        print(f"{wrong / len(docs):.1%} were wrong.")


if __name__ == "__main__":
    main()
