"""/v1/embeddings, in OpenAI's shapes."""

import base64
import struct
from typing import Annotated, Any, Literal

from pydantic import Field

from agentlab.core import count_tokens
from agentlab.core.wire import Json
from agentlab.mock.http.body import BadRequest, Shape, read_shape
from agentlab.mock.offer import Offer, no_such_model
from agentlab.support.embedding import embed_words

MODEL = "mock-embedding"
DIMENSIONS = 1536
MAX_INPUTS = 2048


class Body(Shape):
    model: str
    input: object
    dimensions: Annotated[int, Field(ge=1, le=4096)] | None = None
    encoding_format: Literal["float", "base64"] | None = None


def embeddings(data: bytes, offer: Offer) -> Json:
    _, body = read_shape(data, Body, "`model` and `input`")
    if offer.aliases.get(body.model, body.model) != MODEL and not offer.embeds_by_any_name:
        raise no_such_model(body.model, [MODEL])
    texts = _texts(body.input)
    vectors = (embed_words(text, body.dimensions or DIMENSIONS) for text in texts)
    encode = _base64 if body.encoding_format == "base64" else list
    tokens = sum(map(count_tokens, texts))
    return {
        "object": "list",
        "model": MODEL,
        "data": [
            {"object": "embedding", "index": index, "embedding": encode(vector)}
            for index, vector in enumerate(vectors)
        ],
        "usage": {"prompt_tokens": tokens, "total_tokens": tokens},
    }


def _texts(given: object) -> list[str]:
    texts: list[Any] = given if isinstance(given, list) else [given]
    if not 1 <= len(texts) <= MAX_INPUTS:
        raise BadRequest(f"`input` has {len(texts):,} texts. Send 1 to {MAX_INPUTS:,}.", "input")
    if not all(isinstance(text, str) and text for text in texts):
        message = "`input` must be text or a list of texts, none empty. The mock has no token ids."
        raise BadRequest(message, "input")
    return texts


def _base64(vector: list[float]) -> str:
    return base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
