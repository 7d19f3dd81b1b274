"""A small sentence model. Its first use downloads it (90 MB) from Hugging Face."""

import os

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read when huggingface_hub is imported

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, Truncation

MODEL = "Xenova/all-MiniLM-L6-v2"


class Embedder:
    def __init__(self):
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        weights = hf_hub_download(MODEL, "onnx/model.onnx")
        self.session = onnxruntime.InferenceSession(weights, options)
        self.tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()

    def __call__(self, text):
        (encoded,) = self.tokenizer.encode_batch([text], truncation=Truncation(128))
        ids = np.array([encoded.ids], np.int64)
        mask = np.array([encoded.attention_mask], np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        vector = mask[0] @ self.session.run(None, inputs)[0][0]
        return vector / np.linalg.norm(vector)
