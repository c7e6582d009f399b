"""Open a zip within stated limits. Nothing is ever unpacked under a name that the zip gives."""

import os
import re
import sys
import unicodedata
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import IO

from agentlab.support.files import ASIAN, to_text

MB = 1024**2
MAX_FILE_BYTES = 256 * MB
MAX_DEPTH = 4
MAX_INDEX_BYTES = 16 * MB
UTF8_FLAG, ENCRYPTED_FLAG = 0x800, 0x1
# Windows' own zip writes names in the DOS code page of its language.
NAME_CODE_PAGES = ("cp850", "cp852", "cp857", "cp866", "cp1252", *ASIAN)
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError)


class Refused(Exception):
    """A file cannot be used. The message follows its name, and gives the cause and the fix."""


@dataclass
class Allowance:
    """How much a zip may hold, counting the zips inside it."""

    max_files: int
    max_bytes: int
    files: int = 0
    size: int = 0


def allowances_within(outer: Sequence[Allowance]) -> list[Allowance]:
    """An inner zip gets a smaller share, so that one learner cannot use up the class's."""
    return [*outer, Allowance(5_000, 1024 * MB) if outer else Allowance(20_000, 4096 * MB)]


def open_zip(stream: IO[bytes], depth: int) -> zipfile.ZipFile:
    if depth > MAX_DEPTH:
        raise Refused(
            f"exceeds the limit of {MAX_DEPTH} nested zips. Put the files in a single zip."
        )
    try:
        if _index_size(stream) > MAX_INDEX_BYTES:
            raise Refused("lists far too many files. Zip only the notebooks.")
        archive = zipfile.ZipFile(stream)
    except DAMAGE:
        raise Refused("is damaged, cut off or not a zip. Download or zip it again.") from None
    for member in archive.infolist():
        name = member_name(member)
        if (re.match(r"/|[A-Za-z]:/", name) and name != "/") or ".." in name.split("/"):
            raise Refused(
                f"has a path that points outside the zip ({name[:80]}). Zip the files again."
            )
    return archive


def charge(members: Sequence[zipfile.ZipInfo], allowances: Sequence[Allowance]) -> None:
    """Count members by their declared sizes, which zipfile never reads past."""
    size = sum(member.file_size for member in members if member.file_size <= MAX_FILE_BYTES)
    for allowance in reversed(allowances):
        if allowance.files + len(members) > allowance.max_files:
            limit = f"{allowance.max_files:,} files"
        elif allowance.size + size > allowance.max_bytes:
            limit = f"{allowance.max_bytes // MB:,} MB unpacked"
        else:
            continue
        raise Refused(f"exceeds the limit of {limit}. Split it, or zip only the notebooks.")
    for allowance in allowances:
        allowance.files += len(members)
        allowance.size += size


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & ENCRYPTED_FLAG:
        raise Refused("is encrypted. Zip it again without a password.")
    # zipfile puts no bound on the memory that one read of the other methods can take.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Refused(
            "uses an unsupported compression method. Zip it again with the default, Deflate."
        )
    return archive.open(member)


def member_name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not (member.flag_bits & UTF8_FLAG or name.isascii()):
        with suppress(UnicodeEncodeError):  # newer Pythons may have found the real name already
            name = readable_name(name.encode("cp437"))
    return _printable(name).replace("\\", "/")


def readable_name(raw: bytes) -> str:
    """Decode a path that does not say what its encoding is."""
    # Part by part, so that a learner's folder has the same name in the path of each file.
    return "/".join(map(_readable_part, raw.split(b"/")))


@lru_cache(maxsize=20_000)
def _readable_part(raw: bytes) -> str:
    text, note = to_text(raw, NAME_CODE_PAGES)
    name = _printable(text)
    if note:
        print(f"The file name {name} {note} If it looks wrong, rename it.", file=sys.stderr)
    return name


def _printable(name: str) -> str:
    name = unicodedata.normalize("NFC", name)  # macOS stores an accent apart from its letter
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: f"%{ord(found[0]):02X}", name)


def _index_size(stream: IO[bytes]) -> int:
    """The size of the zip's list of files, which zipfile would load whole, or 0 if unknown."""
    stream.seek(max(0, stream.seek(0, os.SEEK_END) - 2**16 - 22))
    _, found, record = stream.read().rpartition(b"PK\x05\x06")
    size = int.from_bytes(record[8:12], "little")
    return size if found and size != 0xFFFFFFFF else 0
