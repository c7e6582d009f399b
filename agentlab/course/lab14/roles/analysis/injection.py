"""Flaws that let data become instructions: SQL, shell commands, Python, templates."""

import ast
import re
from collections.abc import Iterator

from agentlab.course.lab14.roles.analysis.code import Code, Flaw, argument, last_name
from agentlab.course.lab14.roles.analysis.strings import is_fixed, is_formatting, splices, wording

SQL_INJECTION = "SQL injection: a value is formatted into the query. Use parameters."
SHELL_INJECTION = "Command injection: a shell runs this text. Pass an argument list."
SQL_METHODS = {"execute", "executemany", "executescript", "read_sql", "read_sql_query", "RawSQL"}
SQL_METHODS |= {"raw", "exec_driver_sql", "fetchrow", "fetchval"}
STATEMENT = re.compile(
    r"(?is)\s*(?:select\s.{1,500}?\sfrom\s|insert\s+(?:or\s+\w+\s+)?into\s|delete\s+from\s"
    r"|with\s+\w+\s+as\s*\(|update\s+\S+\s+set\s|(?:drop|alter|create)\s+table\s)"
)
# Without one of these, "Select a file from {folder}" would be a query.
SURELY_SQL = re.compile(r"^\s*[A-Z]{4}|\*|(?i:\bwhere\s+\S+\s*(?:[=<>]|like|in\b)|\bvalues\s*\(|=)")
SQL_WORD = re.compile(r"(?i)\b(?:select|insert|update|delete|where|order by|table|pragma|call)\b")
SHELL_CALLS = {"os.system", "os.popen", "subprocess.getoutput", "subprocess.getstatusoutput"}
SHELL_CALLS |= {"asyncio.create_subprocess_shell", "commands.getoutput"}
SHELL_CALLS |= {f"os.popen{number}" for number in (2, 3, 4)}
SHELLS = {"sh", "bash", "zsh", "dash", "cmd", "cmd.exe", "powershell", "pwsh"}
SHELL_ESCAPERS = frozenset({"shlex.quote", "shlex.join", "pipes.quote"})
HTML_ESCAPERS = frozenset({"html.escape", "markupsafe.escape", "django.utils.html.escape"})
TEMPLATES = {"flask.render_template_string", "jinja2.Template", "django.template.Template"}
TRUSTED_HTML = {"markupsafe.Markup", "flask.Markup", "django.utils.safestring.mark_safe"}
TRUSTED_HTML |= {"django.utils.safestring.SafeString", "django.utils.safestring.SafeText"}


def flaws(code: Code, node: ast.AST) -> Iterator[Flaw]:
    if isinstance(node, ast.expr) and is_formatting(node) and _is_spliced_statement(code, node):
        yield code.flaw("high", node, SQL_INJECTION)
    if not isinstance(node, ast.Call):
        return
    names = code.names(node.func)
    first = argument(node, 0, "args", "cmd", "command", "source", "sql", "query", "s")
    for splice in _spliced_into_query(code, node, names, first):
        yield code.flaw("high", splice, SQL_INJECTION)
    if command := _shell_command(code, node, names, first):
        if is_fixed(code, command, SHELL_ESCAPERS):
            yield code.flaw("low", node, "Starts a shell, though no raw input reaches it.")
        else:
            yield code.flaw("high", node, SHELL_INJECTION)
    if names & {"eval", "exec"} and first:
        if is_fixed(code, first):
            yield code.flaw("low", node, "Runs a fixed string as code. Write the code itself.")
        else:
            yield code.flaw("high", node, "Code execution: runs data as Python. Parse it instead.")
    if names & TEMPLATES and not is_fixed(code, first):
        yield code.flaw("high", node, "Template injection: data becomes the template. Pass it in.")
    if names & TRUSTED_HTML and not is_fixed(code, first, HTML_ESCAPERS):
        yield code.flaw("medium", node, "Cross-site scripting: marks data as safe HTML. Escape it.")


def _is_spliced_statement(code: Code, node: ast.expr) -> bool:
    if isinstance(code.parents[node], ast.BinOp):
        return False  # the whole expression is judged, once
    text = wording(code, node)
    return bool(STATEMENT.match(text) and SURELY_SQL.search(text)) and node in splices(code, node)


def _spliced_into_query(
    code: Code, call: ast.Call, names: set[str], query: ast.expr | None
) -> list[ast.expr]:
    method = last_name(call.func)
    if method == "extra":  # Django's
        holders = [keyword.value for keyword in call.keywords if "params" not in str(keyword.arg)]
        parts = [p for h in holders for p in getattr(h, "elts", getattr(h, "values", ()))]
        return [splice for part in parts for splice in splices(code, part)]
    if names & {"sqlalchemy.text", "sqlalchemy.sql.text"}:
        return list(splices(code, query))
    if method not in SQL_METHODS:
        return []
    found = list(splices(code, query))
    text = " ".join(wording(code, value) for value in [*code.values(query), *found])
    receiver = last_name(getattr(call.func, "value", None))
    is_database = SQL_WORD.search(text) or re.search(r"(?i)cur|conn|db|sql", receiver + method)
    return [splice for splice in found if is_database and not _is_composed(splice)]


def _is_composed(node: ast.expr) -> bool:
    """psycopg's `SQL(...).format(Identifier(...))` quotes what it is given."""
    match node:
        case ast.Call(ast.Attribute(ast.Call(maker))):
            return last_name(maker) == "SQL"
    return False


def _shell_command(
    code: Code, call: ast.Call, names: set[str], first: ast.expr | None
) -> ast.expr | None:
    """The text that this call hands to a shell, if it does."""
    if names & SHELL_CALLS or last_name(call.func) == "exec_command":
        return first
    is_subprocess = any(name.startswith("subprocess.") for name in names)
    for shell in code.values(argument(call, None, "shell")):
        setting = shell.value if isinstance(shell, ast.Constant) else "unknown"
        if setting is True or (setting and is_subprocess):
            return first
    if is_subprocess:
        for value in code.values(first):
            match getattr(value, "elts", None):
                case [ast.Constant(str(program)), ast.Constant("-c" | "-lc" | "/c"), script, *_]:
                    if program.rpartition("/")[2] in SHELLS and isinstance(script, ast.expr):
                        return script
    return None
