"""Take the hidden criteria out of a package of checks, with whatever only they use."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from agentlab.grading.running.source import names_bound

DECORATOR = "hidden_criterion"


@dataclass(frozen=True, eq=False)
class Part:
    """A top-level statement, or a whole file."""

    file: str
    names: frozenset[str]  # what other code would call it
    uses: frozenset[str]
    lines: range | None = None  # with the comments above it; None for a whole file
    is_hidden: bool = False


def without_hidden(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """`files` holds the package's files by their paths in it."""
    kept = [part for name, content in files.items() for part in _parts(name, content)]
    removed: list[Part] = []
    going = [part for part in kept if part.is_hidden]
    while going:
        whole = {part.file for part in going if part.lines is None}
        removed += [part for part in kept if part in going or part.file in whole]
        kept = [part for part in kept if part not in removed]
        freed = {name for part in removed for name in part.uses}
        going = [part for part in kept if part.names & freed and not _is_used(part, kept)]
    copies = {}
    for name in (part.file for part in kept if part.lines is None):
        cut = {n for part in removed if part.file == name for n in part.lines or ()}
        lines = files[name].splitlines(keepends=True)
        copies[name] = b"".join(line for n, line in enumerate(lines) if n not in cut)
    return copies


def _is_used(part: Part, kept: list[Part]) -> bool:
    others = (o for o in kept if o is not part and (part.lines or o.file != part.file))
    return any(part.names & other.uses for other in others)


def _parts(name: str, content: bytes) -> list[Part]:
    path = PurePosixPath(name)
    # A package's own module and a lab's are loaded without being named anywhere.
    is_entry = re.fullmatch(r"__init__|lab\d\d", path.stem) and path.suffix == ".py"
    parts = [Part(name, frozenset(() if is_entry else [path.stem]), frozenset())]
    if path.suffix != ".py":
        return parts
    lines = content.splitlines()
    for node in ast.parse(content).body:
        decorators = getattr(node, "decorator_list", [])
        first = min(part.lineno for part in (node, *decorators)) - 1
        while (above := _line_above(lines, first)) is not None:
            first = above
        methods = {getattr(getattr(d, "func", d), "attr", "") for d in decorators}
        is_hidden = DECORATOR in methods
        # A decorator may have registered it, as `criterion` does, so it needs no other user.
        is_registered = "criterion" in methods
        names = frozenset(() if is_registered else _bound(node)) - {"LAB"}
        parts.append(Part(name, names, _used(node), range(first, node.end_lineno or 0), is_hidden))
    return parts


def _line_above(lines: list[bytes], number: int) -> int | None:
    return number - 1 if number and lines[number - 1].strip()[:1] in (b"", b"#") else None


def _bound(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return [(alias.asname or alias.name).partition(".")[0] for alias in node.names]
    return names_bound(node)


def _used(node: ast.stmt) -> frozenset[str]:
    """The names that it reads, the modules that it imports, and the files that it names."""
    used: set[str] = set()
    for part in ast.walk(node):
        match part:
            case ast.Name(name, ast.Load()) | ast.Attribute(attr=name):
                used.add(name)
            case ast.alias(name) | ast.ImportFrom(str(name)):
                used.update(name.split("."))
            case ast.Constant(str(text)) if re.fullmatch(r"[^\n]{1,200}\.\w{1,8}", text):
                used.add(PurePosixPath(text).stem)
    return frozenset(used)
