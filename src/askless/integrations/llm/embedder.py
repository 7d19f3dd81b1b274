"""Embeddings for a batch of items."""

import base64
from typing import Any

import numpy as np

from askless.integrations.llm.asker import ReplyError
from askless.integrations.llm.endpoint import Endpoint, body_of
from askless.integrations.llm.prices import Tokens, field
from askless.integrations.llm.prompts import Parts, content_of


class Embedder(Endpoint):
    _kind, _wanted = ("embedding",), ("an embedding",)

    def __call__(self, items: list[Any]) -> Any:
        request, guess = self._prepared(items)
        with self._sending(guess):
            body = body_of(self._create(**request))
        return self._vectors(body, guess, len(items))

    def tokens(self, given: Any) -> float:
        return sum(map(super().tokens, given))

    def _prepared(self, items: list[Any]) -> tuple[dict[str, Any], Tokens]:
        prompts = [*map(self.prompt, items)]
        guess = self._guess([part for parts in prompts for part in parts])
        return {"model": self.model, "input": [*map(_input, prompts)], **self._request}, guess

    def _vectors(self, body: Any, guess: Tokens, size: int) -> list[Any]:
        self._charge(field(body, "usage"), guess, guess)
        found = field(body, "data") or []
        vectors = {each.get("index", at): each["embedding"] for at, each in enumerate(found)}
        if vectors.keys() != {*range(size)}:
            raise ReplyError(f"{self.model} gave {len(vectors)} embeddings for {size} items.")
        return [_array(vectors[at]) for at in range(size)]


class AsyncEmbedder(Embedder):
    async def __call__(self, items: list[Any]) -> Any:
        request, guess = self._prepared(items)
        with self._sending(guess):
            body = body_of(await self._create(**request))
        return self._vectors(body, guess, len(items))


def _input(parts: Parts) -> object:
    """OpenAI refuses a whole batch for one empty text."""
    content = content_of(parts)
    return (content or " ") if isinstance(content, str) else {"content": content}


def _array(embedding: Any) -> Any:
    """The client asks for base64, which not every server gives."""
    if isinstance(embedding, str):
        return np.frombuffer(base64.b64decode(embedding), "<f4")
    return np.array(embedding, np.float32)
