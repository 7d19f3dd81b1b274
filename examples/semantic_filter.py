"""A semantic filter: which of the standard library's docstrings are about networking?

The judge is a sentence model, which reads a docstring and picks the nearest of some topics. A
stand-in learns from its answers, and takes over the easy docstrings within an error budget. The
first run downloads the model (90 MB) from Hugging Face.

    pip install --group examples
    python examples/semantic_filter.py
    python examples/semantic_filter.py --compare
"""

import argparse
import os
from functools import cache

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read when huggingface_hub is imported

import numpy as np
import onnxruntime
from docstrings import docstrings
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, Truncation

import askless

MODEL = "Xenova/all-MiniLM-L6-v2"
WANTED = [
    "Network sockets, connections, hosts, ports and IP addresses.",
    "HTTP requests and responses, URLs, cookies and web servers.",
    "Sending and receiving email: SMTP, IMAP, MIME messages and their headers.",
]
OTHERS = [
    "Files, directories, paths, streams and archives.",
    "Numbers, arithmetic, dates and times.",
    "Strings, text, encodings, parsing and formatting.",
    "Classes, objects, types, functions and modules.",
    "Lists, dictionaries, sets and iterators.",
    "Threads, processes, locks, queues and tasks.",
    "Logging, debugging, testing and exceptions.",
    "Windows, widgets, drawing and command-line options.",
    "Return, get or set a value.",
]


class Judge:
    """Says whether the topic that is nearest to a text is a wanted one."""

    def __init__(self):
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        weights = hf_hub_download(MODEL, "onnx/model.onnx")
        self.session = onnxruntime.InferenceSession(weights, options)
        self.tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
        self.topics = np.array([self.embed(topic) for topic in WANTED + OTHERS])

    def embed(self, text):
        (encoded,) = self.tokenizer.encode_batch([text], truncation=Truncation(128))
        ids = np.array([encoded.ids], np.int64)
        mask = np.array([encoded.attention_mask], np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        vector = mask[0] @ self.session.run(None, inputs)[0][0]
        return vector / np.linalg.norm(vector)

    def __call__(self, text):
        return bool((self.topics @ self.embed(text)).argmax() < len(WANTED))


def semantic_filter(judge):
    @askless.check(cost=0)
    def long_enough(doc):
        return len(doc["text"].split()) >= 4

    @askless.check(cost=1)  # so that costs are counted in calls of the judge
    def about_networking(doc):
        return judge(doc["text"])

    return long_enough & about_networking


def compare(answers, exact):
    pairs = list(zip(answers, exact, strict=True))
    misses, false_alarms = pairs.count((False, True)), pairs.count((True, False))
    print(
        f"The exact rule keeps {sum(exact):,}. Misses: {misses:,}. False alarms: {false_alarms:,}. "
        f"Wrong: {(misses + false_alarms) / len(pairs):.2%}. "
        f"Recall: {1 - misses / max(sum(exact), 1):.1%}."
    )


def main():
    parser = argparse.ArgumentParser(description="Find the docstrings about networking.")
    parser.add_argument("--items", type=int, help="read only this many docstrings")
    parser.add_argument("--max-error", type=float, default=0.05, help="share of wrong answers")
    parser.add_argument("--min-recall", type=float, help="share of the matches to find")
    parser.add_argument("--compare", action="store_true", help="also get the exact answers")
    options = parser.parse_args()

    docs = docstrings()[: options.items]
    expression = semantic_filter(cache(Judge()))  # so that --compare asks only what was skipped
    rule = askless.Rule(
        expression,
        features=["name", "text"],
        max_error=options.max_error,
        min_recall=options.min_recall,
        seed=0,
    )
    answers = list(rule.map(docs))

    kept = [doc for doc, answer in zip(docs, answers, strict=True) if answer]
    print(f"Kept {len(kept):,} of {len(docs):,} docstrings. The last few:")
    for doc in kept[-5:]:
        print(f"  {doc['name']}: {doc['text']}"[:100])
    print(f"\n{rule.report()}\n")
    if options.compare:
        compare(answers, list(askless.Rule(expression).map(docs)))


if __name__ == "__main__":
    main()
