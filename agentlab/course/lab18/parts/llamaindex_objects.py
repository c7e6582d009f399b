"""The LlamaIndex objects that lab 18 gives the learner. Importing this loads LlamaIndex."""

from collections.abc import Mapping

from llama_index.core import VectorStoreIndex
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.schema import TextNode
from llama_index.core.workflow import Event

from agentlab.support.embedding import embed_words

DIMENSIONS = 512


class Note(Event):
    position: int
    text: str
    attempt: int = 1


class Summary(Event):
    position: int
    text: str | None


class WordEmbedding(BaseEmbedding):
    """Vectors that reflect shared words, not meaning. It needs no download."""

    def _get_text_embedding(self, text: str) -> list[float]:
        return embed_words(text, DIMENSIONS)

    def _get_query_embedding(self, query: str) -> list[float]:
        return self._get_text_embedding(query)

    async def _aget_query_embedding(self, query: str) -> list[float]:
        return self._get_text_embedding(query)


def index_of(passages: Mapping[str, str]) -> VectorStoreIndex:
    """One node for each passage, with its source as metadata that is not embedded."""
    nodes = [
        TextNode(text=text, metadata={"source": source}, excluded_embed_metadata_keys=["source"])
        for source, text in passages.items()
    ]
    return VectorStoreIndex(nodes, embed_model=WordEmbedding())
