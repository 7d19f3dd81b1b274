"""A web service that screens messages before they reach a shop's support assistant.

Regular expressions look for danger, and a small sentence model judges the topic. Requests that
arrive together share the model's batches, and each has a deadline. The first start downloads the
model (90 MB) from Hugging Face.

    pip install --group examples
    python examples/guardrail_service.py
    curl 127.0.0.1:8080/screen --data "Where is my parcel?"
    curl 127.0.0.1:8080/report
"""

import argparse
import os
import re

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read when huggingface_hub is imported

import numpy as np
import onnxruntime
from aiohttp import web
from huggingface_hub import hf_hub_download
from tokenizers import Padding, Tokenizer, Truncation

import askless

MODEL = "Xenova/all-MiniLM-L6-v2"
TOPICS = [
    "Where is my order, and when will the package be delivered?",
    "I want to return a product and get a refund.",
    "My payment failed, or I was charged the wrong amount.",
    "I cannot log in to my account.",
]


# With exact=True the error budget never assumes these: no message is allowed without all three.
@askless.check(exact=True)
def has_secret(text):
    return re.search(r"\bsk-[\w-]{20,}|-----BEGIN [A-Z ]*PRIVATE KEY", text)


@askless.check(exact=True)
def has_card_number(text):
    return re.search(r"\b(\d[ -]?){15}\d\b", text)


@askless.check(exact=True)
def overrides_prompt(text):
    return re.search(r"(?i)\b(ignore|disregard|forget)\b.{0,40}\b(instructions|prompt)\b", text)


class Encoder:
    """Turns texts into unit vectors, which are close when the texts mean much the same."""

    def __init__(self):
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # its threads would otherwise crowd out the event loop
        # Not the quantised model, whose scores for one text depend on the rest of its batch.
        weights = hf_hub_download(MODEL, "onnx/model.onnx")
        self.session = onnxruntime.InferenceSession(weights, options)
        self.tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()

    def __call__(self, texts):
        encoded = self.tokenizer.encode_batch(texts, padding=Padding(), truncation=Truncation(128))
        ids = np.array([each.ids for each in encoded], np.int64)
        mask = np.array([each.attention_mask for each in encoded], np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        vectors = (self.session.run(None, inputs)[0] * mask[..., None]).sum(axis=1)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def guardrail(encode):
    topics = encode(TOPICS)

    @askless.check(batch=32, limit=askless.Limit(concurrency=1))
    def on_topic(texts):
        return (encode(texts) @ topics.T).max(axis=1) > 0.25

    # Up to 2% of what is allowed may be off topic, so a long run learns to skip the model.
    dangerous = has_secret | has_card_number | overrides_prompt
    return askless.Rule(on_topic & ~dangerous, min_precision=0.98, on_error="unknown")


def service(rule, deadline):
    async def screen(request):
        decision = await rule.adecide(await request.text(), deadline=deadline)
        # A failure or a missed deadline gives unknown, which is not allowed.
        answer = {"allow": bool(decision), "because": decision.because, "reason": decision.reason}
        return web.json_response(answer)

    async def report(request):
        return web.Response(text=f"{rule.report()}\n")

    app = web.Application()
    app.add_routes([web.post("/screen", screen), web.get("/report", report)])
    return app


def main():
    parser = argparse.ArgumentParser(description="Screen messages over HTTP, on loopback.")
    parser.add_argument("--port", type=int, default=8080)
    parser.add_argument("--deadline", type=float, default=0.5, help="seconds for each message")
    options = parser.parse_args()
    app = service(guardrail(Encoder()), options.deadline)
    web.run_app(app, host="127.0.0.1", port=options.port)


if __name__ == "__main__":
    main()
