"""A session is a review that can be resumed, provided that nothing under it has changed."""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from agentlab.core import AgentlabError
from agentlab.support.storage import open_database

SCHEMA = """CREATE TABLE IF NOT EXISTS inputs (
    session TEXT, name TEXT, digest TEXT, PRIMARY KEY (session, name))"""


class Session(NamedTuple):
    checkpoints: Path
    key: str  # names the inputs too, so no checkpoint is ever resumed with other ones
    is_new: bool


def open_session(folder: Path, session_id: str, inputs: Mapping[str, object]) -> Session:
    """Begin a session on these named inputs, or refuse if it began on different ones."""
    if not session_id.strip() or not session_id.isprintable():
        raise AgentlabError("That session id is blank or unprintable. Use one like acme-1.")
    digests = {name: _digest(value) for name, value in inputs.items()}
    with closing(open_database(folder / "sessions.db", SCHEMA)) as database, database:
        database.execute("BEGIN IMMEDIATE")
        query = "SELECT name, digest FROM inputs WHERE session = ?"
        saved = dict(database.execute(query, (session_id,)).fetchall())
        rows = [(session_id, name, digest) for name, digest in digests.items()]
        database.executemany("INSERT OR IGNORE INTO inputs VALUES (?, ?, ?)", rows)
    if changed := [name for name in digests if saved.get(name, digests[name]) != digests[name]]:
        raise AgentlabError(
            f"The {' and the '.join(changed)} changed after session {session_id!r} began. Use the "
            "same inputs as before, or give a new --session."
        )
    # The digest keeps apart ids that a file system would confuse, such as "a" and "A".
    stem = re.sub(r"[^A-Za-z0-9]+", "-", session_id)[:40]
    return Session(folder / f"{stem}-{_digest(session_id)[:8]}.db", _digest(digests), not saved)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
