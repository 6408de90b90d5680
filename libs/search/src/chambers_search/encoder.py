"""Turns text into vectors with a sentence encoder in ONNX, on this machine."""

import os
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import file_digest
from itertools import chain
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from chambers_search.vectors import STORAGE_SCALE, Vectors, normalise

_TOKENIZER, _WEIGHTS = "tokenizer.json", "onnx/model_quantized.onnx"
_TRUNCATION = Truncation(256)
_MAX_QUERY_TOKENS = 240
# These make the encoder take words such as "term" and "party" in their legal sense. The query is read after
# each, and the mean is steadier than any one.
_QUERY_PREFIXES = ("legal contract:", "contract clause:", "under this agreement,")
_QUERY_WORD = re.compile(r"[^\W_]+|\S")

_threads = ThreadPoolExecutor(os.cpu_count(), "encode")


class Encoder:
    """May be used by several threads at once. Each text uses one core."""

    def __init__(self, model: str) -> None:
        """`model` is a folder or a name on the hub. This blocks while the model is downloaded."""
        tokenizer, weights = (_locate(model, name) for name in (_TOKENIZER, _WEIGHTS))
        with weights.open("rb") as stream:
            self.id = file_digest(stream, "sha256").hexdigest()[:16]
            """Vectors can be compared only if they come from the same weights."""
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])

    def encode_tokens(self, text: str) -> Vectors:
        """A vector for each token. Their mean is the text's."""
        return self._run(self._tokenizer.encode(text, padding=None, truncation=_TRUNCATION).ids)

    def encode_many(self, texts: Iterable[str]) -> list[Vectors]:
        """`encode_tokens` for each text, on all the cores."""
        return list(_threads.map(self.encode_tokens, texts))

    def encode_for_storage(self, text: str) -> bytes:
        vector = normalise(self.encode_tokens(text).mean(axis=0))
        return np.rint(vector * STORAGE_SCALE).clip(-127, 127).astype(np.int8).tobytes()

    def encode_query(self, text: str) -> list[tuple[str, Vectors]]:
        """Each word of the query, with the vectors of its tokens as they read in the whole query."""
        words = _QUERY_WORD.findall(text.encode(errors="replace").decode())
        tokens = [self._tokenizer.encode(each, add_special_tokens=False, padding=None).ids for each in words]
        query, readings = [*chain(*tokens)][:_MAX_QUERY_TOKENS], []
        for prefix in _QUERY_PREFIXES:
            *opening, closing = self._tokenizer.encode(prefix, padding=None).ids
            readings.append(self._run([*opening, *query, closing])[len(opening) : -1])
        parts = np.split(np.mean(readings, axis=0), np.cumsum([len(each) for each in tokens]))
        return [(word, part) for word, part in zip(words, parts, strict=False) if len(part)]

    def _run(self, tokens: Sequence[int]) -> Vectors:
        """There are no batches, since a quantised model's output for one text depends on its whole batch."""
        ids = np.array([tokens], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vectors: Vectors = self._session.run(None, inputs)[0][0]
        return vectors


def _locate(model: str, name: str) -> Path:
    if Path(model).is_absolute() or Path(model).is_dir():
        return Path(model, name)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    # Once the model is here, the hub is not asked again.
    cached = try_to_load_from_cache(model, name)
    return Path(cached if isinstance(cached, str) else hf_hub_download(model, name))
