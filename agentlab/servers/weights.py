"""Which model the user means: a GGUF file of their own, or one on the Hugging Face hub."""

import os
import re
import time
from pathlib import Path

from pydantic import BaseModel

from agentlab.core import AgentlabError
from agentlab.servers.site import StepFailed

HUB = "https://huggingface.co"
HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:/(?:(?:blob|resolve)/main/)?(\w[\w./-]*))?", re.A)
CONVERTIBLE = re.compile(r"HuggingFaceTB/SmolLM2-[\w.]+-Instruct", re.I)
TO_CONVERT = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
SHARD = re.compile(r"-\d{5}-of-\d{5}\.gguf$", re.I)
FORMS = "Give --model the path of a .gguf file, or a hub name like OWNER/REPO/FILE.gguf."


class Weights(BaseModel):
    """With no repository, `files` holds the path of the user's own file."""

    repository: str = ""
    files: list[str]
    licence: str
    download_mb: int = 0
    file_mb: int = 0  # these two describe the user's own file
    saved: str = ""

    @property
    def needs_converting(self) -> bool:
        return self.files == TO_CONVERT

    @property
    def name(self) -> str:
        if self.needs_converting:
            return self.repository
        return f"{self.repository}/{self.files[0]}" if self.repository else self.files[0]


def resolve(wanted: str) -> Weights:
    """Find out what a name stands for, without downloading it."""
    wanted = wanted.strip()
    on_hub = HUB_NAME.fullmatch(wanted.removeprefix(f"{HUB}/").partition("?")[0].rstrip("/"))
    try:
        path = Path(wanted).expanduser().resolve()
        is_here = Path(wanted.partition("/")[0]).is_dir()
    except (OSError, RuntimeError) as error:
        raise AgentlabError(f"That is not a usable path ({error}). {FORMS}") from None
    if on_hub and not is_here and not _is_gguf_name(on_hub[1]):
        return _look_up(on_hub[1], on_hub[2])
    check_gguf(path)
    facts = path.stat()
    return Weights(
        files=[str(path)],
        licence="the licence that came with your file",
        file_mb=round(facts.st_size / 10**6),
        saved=time.strftime("(saved %Y-%m-%d %H:%M:%S UTC)", time.gmtime(facts.st_mtime)),
    )


def download(weights: Weights, folder: Path) -> None:
    """Fetch the model's files. Those that are already in the folder are not fetched again."""
    import httpx
    from huggingface_hub import constants, hf_hub_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    constants.HF_HUB_DISABLE_XET = True  # Xet starts a file again when the connection drops
    disable_progress_bars()  # the command shows its own
    try:
        for file in weights.files:
            hf_hub_download(weights.repository, file, local_dir=folder, endpoint=_hub())
    except (httpx.HTTPError, OSError, RuntimeError, ValueError) as error:
        raise StepFailed(f"Cannot fetch {weights.name}: {error} {error.__cause__ or ''}") from None


def check_gguf(path: Path) -> None:
    """Raise unless the file begins as a GGUF file does."""
    try:
        if not path.is_file():
            what = "is not a file" if path.exists() else "does not exist"
            raise AgentlabError(f"{path} {what}. {FORMS}")
        with path.open("rb") as file:
            start = file.read(64)
    except OSError as error:
        raise AgentlabError(f"Cannot read {path}: {error.strerror}. {FORMS}") from None
    if not start.startswith(b"GGUF"):
        is_stand_in = start.lstrip().startswith((b"<", b"version https://git-lfs"))
        clue = " It is a web page or a Git LFS pointer, saved in its place." if is_stand_in else ""
        raise AgentlabError(f"{path} is not a GGUF file.{clue} {FORMS}")


def _look_up(repository: str, file: str | None) -> Weights:
    if file and not _is_gguf_name(file):
        raise AgentlabError(f"{file} is not a GGUF file. {FORMS}")
    licence, sizes = _ask_hub(repository)
    files = _pick(repository, file, set(sizes))
    megabytes = round(sum(sizes[name] for name in files) / 10**6)
    return Weights(repository=repository, files=files, licence=licence, download_mb=megabytes)


def _pick(repository: str, file: str | None, names: set[str]) -> list[str]:
    whole = sorted(name for name in names if _is_gguf_name(name) and not SHARD.search(name))
    matches = [name for name in whole if file is None or name.lower() == file.lower()]
    if len(matches) == 1:
        return matches
    if whole:
        raise AgentlabError(
            f"Name one of the GGUF files in {repository}, like this: --model "
            f"{repository}/{whole[0]}. It has: {', '.join(whole)}."
        )
    if not file and CONVERTIBLE.fullmatch(repository) and names >= set(TO_CONVERT):
        return TO_CONVERT
    raise AgentlabError(
        f"{repository} has no model in a single GGUF file, and only SmolLM2 can be converted here. "
        "Look for a repository of the same model whose name ends in -GGUF."
    )


def _ask_hub(repository: str) -> tuple[str, dict[str, int]]:
    """The model's licence, and the size of each of its files."""
    import httpx
    from huggingface_hub import HfApi, ModelCardData, RepoFile
    from huggingface_hub.errors import HfHubHTTPError

    hub = HfApi(_hub())
    try:
        card = hub.model_info(repository, timeout=30).card_data or ModelCardData()
        listing = hub.list_repo_tree(repository, recursive=True)
        sizes = {entry.path: entry.size for entry in listing if isinstance(entry, RepoFile)}
    except HfHubHTTPError as error:
        if (status := error.response.status_code) not in (401, 403, 404):
            raise AgentlabError(f"The model hub answered {status}. Try again later.") from None
        raise AgentlabError(
            f"{repository} is neither a file here nor a model that the hub will serve. "
            f"Check the spelling. {FORMS}"
        ) from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
        raise AgentlabError(
            f"Cannot reach the model hub ({error}). Check your connection and any proxy, or give "
            "--model the path of a .gguf file."
        ) from None
    except (ValueError, LookupError, TypeError) as error:
        raise AgentlabError(
            f"Cannot look up {repository} on the model hub ({error}). Check the name. If this "
            "network has a sign-in page, sign in."
        ) from None
    return str(card.license_name or card.license or "not stated"), sizes


def _hub() -> str:
    return os.environ.get("HF_ENDPOINT", "").rstrip("/") or HUB


def _is_gguf_name(name: str) -> bool:
    return name.lower().endswith(".gguf")
