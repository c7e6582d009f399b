"""The security expert's rules: injection, unsafe loading, weak cryptography, unsafe settings."""

import ast
import re
import stat
from collections.abc import Iterator

from agentlab.course.lab14.roles.analysis import injection
from agentlab.course.lab14.roles.analysis.code import Code, Flaw, argument, last_name
from agentlab.course.lab14.roles.analysis.strings import is_fixed, wording

UNSAFE_LOAD = "Unsafe deserialisation: crafted data can run code."
UNVERIFIED = "Skips the certificate check, so anyone can pose as the server."
WEAK_HASH = "Weak hash: collisions can be forged. Use SHA-256."
# Calls that have no safe form: a pattern for the dotted name, a severity and a message.
ALWAYS = [
    (
        r"(?:_?pickle|cPickle|dill|cloudpickle|marshal|joblib)\.(?:loads?|Unpickler)"
        r"|shelve\.(?:open|DbfilenameShelf)|jsonpickle\.(?:unpickler\.)?decode|pandas\.read_pickle",
        "high",
        f"{UNSAFE_LOAD} Use JSON.",
    ),
    (r"yaml\.(?:unsafe|full)_load(?:_all)?", "high", f"{UNSAFE_LOAD} Use safe_load."),
    (
        r"xml\.(?:etree\.c?ElementTree|sax|dom\.(?:minidom|pulldom|expatbuilder))"
        r"\.(?:parse|iterparse|fromstring|parseString|XML|XMLParser|make_parser)",
        "medium",
        "Hostile XML can exhaust memory through entities. Use defusedxml.",
    ),
    (r"tempfile\.mktemp", "medium", "Another process can take this name first. Use mkstemp."),
    (r"ssl\._create_unverified_context", "high", UNVERIFIED),
    (r"telnetlib\.Telnet|ftplib\.FTP", "high", "Sends passwords unencrypted. Use SSH or TLS."),
    (
        r"Crypto(?:dome)?\.Hash\.(?:MD[245]|SHA1?)\.new|cryptography\..*\.hashes\.(?:MD5|SHA1)",
        "medium",
        WEAK_HASH,
    ),
    (
        r"Crypto(?:dome)?\.Cipher\.(?:ARC[24]|Blowfish|DES3?|XOR)\.new"
        r"|cryptography\..*\.(?:ARC4|Blowfish|CAST5|IDEA|SEED|TripleDES|modes\.ECB)",
        "high",
        "Broken cipher or mode. Use AES-GCM.",
    ),
    (r"mako\.template\.Template", "medium", "Cross-site scripting: Mako escapes nothing itself."),
    (r"logging\.config\.listen", "medium", "Code execution: evaluates what a socket sends."),
]
HTTP_CALL = r"requests\.(?:get|post|put|patch|delete|head|options|request)"
OLD_PROTOCOL = re.compile(r"PROTOCOL_(?:SSLv[23]|TLSv1(?:_1)?)|(?:SSLv[23]|TLSv1(?:_1)?)_METHOD")
SECRET_NAME = re.compile(r"(?i)(?:^|_)(?:password|passwd|secret|secret_key|api_?key|token)$")
SAFE_LOADERS = {"SafeLoader", "CSafeLoader", "BaseLoader", "CBaseLoader"}


def flaws(code: Code, node: ast.AST) -> Iterator[Flaw]:
    yield from injection.flaws(code, node)
    match node:
        case ast.Call():
            for name in sorted(code.names(node.func)) or [""]:
                if found := _unsafe_call(code, node, name) or _unsafe_option(code, node):
                    yield code.flaw(found[0], node, found[1])
        case ast.Assign([target], value) | ast.AnnAssign(target, _, value):
            if SECRET_NAME.search(last_name(target)) and _looks_secret(last_name(target), value):
                # The name is quoted, so that the secret is not copied into the report.
                yield code.flaw(
                    "medium", target, "Hard-coded secret. Read it from the environment."
                )
            if last_name(target) == "verify_mode" and last_name(value) == "CERT_NONE":
                yield code.flaw("high", node, UNVERIFIED)


def _unsafe_call(code: Code, call: ast.Call, name: str) -> tuple[str, str] | None:
    """The severity and message for a call of the library function `name`."""
    for pattern, severity, message in ALWAYS:
        if re.fullmatch(pattern, name):
            return severity, message
    first = argument(call, 0, "name", "url")
    text = wording(code, first) if first else ""
    match name:
        case "yaml.load" | "yaml.load_all" if not _is_safe_loader(
            code, argument(call, 1, "Loader")
        ):
            return "high", f"{UNSAFE_LOAD} Use safe_load."
        case "torch.load" if not _is_set(code, call, "weights_only", True):
            return "medium", f"{UNSAFE_LOAD} Pass weights_only=True."
        case "numpy.load" if _is_set(code, call, "allow_pickle", True):
            return "high", f"{UNSAFE_LOAD} Drop allow_pickle."
        case "hashlib.md5" | "hashlib.sha1" | "hashlib.new":
            is_weak = name != "hashlib.new" or text.lower() in ("md4", "md5", "sha", "sha1")
            if is_weak and not _is_set(code, call, "usedforsecurity", False):
                return "medium", WEAK_HASH
        case "jinja2.Environment":
            if not argument(call, None, "autoescape") or _is_set(code, call, "autoescape", False):
                return "high", "Cross-site scripting: values are not escaped. Set autoescape."
        case "urllib.request.urlopen" | "urllib.request.urlretrieve":
            is_open = text.startswith("file:") or not is_fixed(code, first)
            if is_open and not text.startswith(("http://", "https://")):
                return "medium", "Opens file: addresses too. Check the scheme first."
        case "os.chmod" if _lets_anyone_write(argument(call, 1, "mode")):
            return "high", "Lets every user write to the file. Narrow the mode."
        case "open" if text.startswith(("/tmp/", "/var/tmp/", "/dev/shm/")):
            return "medium", "Predictable file in a shared folder. Use tempfile."
    if re.search(r"(?i)\.[rd]sa\.generate(?:_private_key)?$", name):
        match argument(call, int("rsa.generate_private" in name), "key_size", "bits"):
            case ast.Constant(int(bits)) if bits < 2048:
                return "high", "The key is short enough to break. Use 2048 bits or more."
    if re.fullmatch(HTTP_CALL, name) and not _is_set(code, call, "verify", False):
        has_timeout = any(keyword.arg in ("timeout", None) for keyword in call.keywords)
        if not has_timeout or _is_set(code, call, "timeout", None):
            return "medium", "A silent server hangs this for ever. Pass a timeout."
    return None


def _unsafe_option(code: Code, call: ast.Call) -> tuple[str, str] | None:
    """The same for a method of some object, which is known by its name and its arguments."""
    method, owner = last_name(call.func), getattr(call.func, "value", None)
    makers = {n for v in code.values(owner) for n in code.names(getattr(v, "func", None))}
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    is_http = re.fullmatch(
        r"get|post|put|patch|delete|head|options|request|stream|\w*Client", method
    )
    if is_http and _is_set(code, call, "verify", False):
        return "high", UNVERIFIED
    if any(OLD_PROTOCOL.fullmatch(last_name(value)) for value in given):
        return "high", "Broken TLS version. Use ssl.create_default_context."
    if method == "set_missing_host_key_policy" and re.search("AutoAdd|Warning", ast.dump(call)):
        return "high", "Trusts any SSH host key. Load the known hosts."
    is_flask = "flask.Flask" in makers or last_name(owner) == "app"
    if is_flask and method == "run" and _is_set(code, call, "debug", True):
        return "high", "Code execution: the debugger gives visitors a console. Drop debug."
    if method == "extractall" and makers & {"tarfile.open", "tarfile.TarFile"}:
        chosen = argument(call, 1, "filter", "members")
        if not chosen or wording(code, chosen) == "fully_trusted":
            return "high", "Path traversal: the archive can write anywhere. Pass filter='data'."
    if method in ("bind", "run", "listen", "serve", "start_server"):
        hosts = [part for value in given for part in getattr(value, "elts", [value])]
        if any(wording(code, host) == "0.0.0.0" for host in hosts):
            return "medium", "Listens on every network interface. Bind to loopback."
    return None


def _is_set(code: Code, call: ast.Call, keyword: str, wanted: bool | None) -> bool:
    values = code.values(argument(call, None, keyword))
    return any(isinstance(value, ast.Constant) and value.value is wanted for value in values)


def _is_safe_loader(code: Code, loader: ast.expr | None) -> bool:
    names = {name.rpartition(".")[2] for name in code.names(loader)}
    if isinstance(loader, ast.Name):  # a subclass of a safe loader is safe
        classes = [binding.node for binding in code.bindings(loader)]
        names |= {last_name(base) for node in classes for base in getattr(node, "bases", ())}
    return bool(names) and names <= SAFE_LOADERS


def _lets_anyone_write(mode: ast.expr | None) -> bool:
    match mode:
        case ast.Constant(int(bits)):
            return bool(bits & stat.S_IWOTH)
        case ast.BinOp(left, ast.BitOr(), right):
            return _lets_anyone_write(left) or _lets_anyone_write(right)
    return last_name(mode) in ("S_IWOTH", "S_IRWXO")


def _looks_secret(name: str, value: ast.expr | None) -> bool:
    """`TOKEN = "<eof>"` and `PASSWORD = "password"` name things. They are not secrets."""
    match value:
        case ast.Constant(str(text)) if re.fullmatch(r"[^\s<{%]\S{5,}", text):
            is_label = text.lower() in name.lower() or re.fullmatch(r"[A-Z_]+|\w+://.*", text)
            return not is_label and (bool(re.search(r"\d", text)) or "token" not in name.lower())
    return False
