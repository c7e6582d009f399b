"""Long-term memory for agents: what is kept outside the context window."""

from agentlab.memory.cache import CacheHit, SemanticCache
from agentlab.memory.embeddings import Embedder, MiniLM, WordEmbedder
from agentlab.memory.notes import LinkedNotes, Note, Shares
from agentlab.memory.paging import PagingAgent
from agentlab.memory.store import MemoryStore
from agentlab.memory.window import tokens_in

__all__ = [
    "CacheHit",
    "Embedder",
    "LinkedNotes",
    "MemoryStore",
    "MiniLM",
    "Note",
    "PagingAgent",
    "SemanticCache",
    "Shares",
    "WordEmbedder",
    "tokens_in",
]
