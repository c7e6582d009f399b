"""Read a file that a user brings, however it was saved."""

import re
import sys
from pathlib import Path

from agentlab.support.errors import AgentlabError
from agentlab.support.words import printable

UNICODE = ("utf-8", "utf-8-sig", *(f"utf-{n}{end}" for n in (16, 32) for end in ("", "-le", "-be")))
ASIAN = ("cp932", "cp949", "gb18030", "big5hkscs")
WINDOWS = (*(f"cp{number}" for number in range(1250, 1259)), "cp874", *ASIAN)
# Short texts score almost the same in several code pages. A near tie goes to the most common.
WEIGHTS = {"cp1252": 1.25, "cp850": 1.5}
DOCUMENTS = {
    b"%PDF-": "a PDF",
    b"PK\x03\x04": "a Word document or another zip file",
    b"\xd0\xcf\x11\xe0": "a Word or other Office document",
    b"{\\rtf": "a rich text document",
}


def read_text(path: Path, max_bytes: int, *, allow_zeros: bool = False) -> str:
    """Return the file's text, or raise AgentlabError with the cause and the fix."""
    if path.is_dir():
        raise AgentlabError(f"{path} is a folder. Name a file inside it.")
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise AgentlabError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(data) > max_bytes:
        raise AgentlabError(f"{path} is over the limit of {max_bytes:,} bytes. Make it smaller.")
    return decode(data, str(path), allow_zeros=allow_zeros)


def decode(data: bytes, name: str, *, allow_zeros: bool = False) -> str:
    """Turn bytes into text with plain newlines. `name` is used in messages.

    `allow_zeros` is for logs, in which a crash or a rotation leaves zero bytes.
    """
    for signature, kind in DOCUMENTS.items():
        if data.startswith(signature):
            raise AgentlabError(f"{name} is {kind}. Save it as plain text and try again.")
    text, note = to_text(data)
    if "\0" in text and not allow_zeros:
        raise AgentlabError(f"{name} is not a text file. Save it as plain text and try again.")
    if not text.strip():
        raise AgentlabError(f"{name} is empty. Check that it was saved and copied in full.")
    if note:
        print(f"{printable(name)} {note} If letters look wrong, save it as UTF-8.", file=sys.stderr)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def to_text(data: bytes, code_pages: tuple[str, ...] = WINDOWS) -> tuple[str, str]:
    """Return the text and, if it may be wrong, a note that can follow the file's name."""
    import chardet

    # A long run of zero bytes would pass for UTF-16. Pairs go, so that real UTF-16 stays aligned.
    sample = re.sub(rb"\0\0\0\0\0\0+", lambda run: bytes(len(run[0]) % 2), data)
    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        max_bytes=len(sample) + 1,
        include_encodings=(*UNICODE, *code_pages),
        no_match_encoding="utf-8",
        compat_names=False,
    )
    best = max(guesses, key=lambda one: one["confidence"] * WEIGHTS.get(str(one["encoding"]), 1))
    encoding = best["encoding"] or "utf-8"
    text = data.decode(encoding, errors="replace")
    if encoding not in UNICODE and not text.isascii():
        return text, f"is not Unicode, and was read as {encoding}."
    if "\ufffd" in text and text != data.decode(encoding, errors="ignore"):
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        return text, f"has bytes that are not valid {encoding.upper()}, first on line {line}."
    return text, ""
