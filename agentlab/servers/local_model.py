"""Ollama, with a small open model or the one that the user names."""

import json
import os
import sys
from functools import partial
from pathlib import Path
from typing import Any

from agentlab.core import AgentlabError
from agentlab.servers import chat_templates, running
from agentlab.servers.probing import LOOPBACK
from agentlab.servers.recipe import Server, Service, Step, conda_packages
from agentlab.servers.site import Site
from agentlab.servers.weights import Weights, check_gguf, download, resolve
from agentlab.support.local_server import LOCAL_MODEL
from agentlab.support.writing import write_whole

# Trained to call tools, small enough for a laptop, and published as GGUF by its makers.
DEFAULT = Weights(
    repository="Qwen/Qwen3-1.7B-GGUF",
    files=["Qwen3-1.7B-Q8_0.gguf"],
    licence="apache-2.0",
    download_mb=1834,
)
# Left to choose, conda would add gigabytes of CUDA on a machine with an NVIDIA card.
OLLAMA = "ollama=0.24.0" + ("" if sys.platform == "darwin" else "=cpu*")
PROGRAMS_DOWNLOAD_MB, PROGRAMS_DISK_MB = 25, 150
IMPORTED = "imported"  # Ollama's name for the weights, before the user's settings are added
UPGRADE = (
    "This install runs llama.cpp. The upgrade replaces it with Ollama, which is faster but has no "
    "password. The model that you chose is kept, and is not downloaded again."
)


def chosen(wanted: str | None) -> Server:
    """The recipe for the model that is wanted, or else for the one that was set up last."""
    remembered = Site(LOCAL_MODEL).state.choice
    weights = Weights.model_validate(remembered) if remembered else DEFAULT
    if wanted is not None and (wanted != weights.name or not weights.repository):
        weights = resolve(wanted)  # a file of the user's may have changed since it was imported
    return _recipe(weights)


def _recipe(weights: Weights) -> Server:
    steps = [conda_packages(OLLAMA)]
    if weights.repository:
        steps += [
            Step(f"Fetch {weights.name}", lambda site: download(weights, _source(weights, site))),
            Step(f"Import {weights.name}", partial(_import, weights)),
        ]
    else:
        title = f"Import {weights.name} {weights.saved}".strip()
        steps.append(Step(title, partial(_import, weights), partial(_model_file, weights)))
    # Ollama keeps a copy. To convert, it also writes the model at 16 bits and then at 8.
    copies = 3.6 if weights.needs_converting else 2
    return Server(
        name=LOCAL_MODEL,
        summary=f"Ollama with {weights.name}, a real model for the labs' demonstrations",
        licence=f"MIT (Ollama), its dependencies' own, and for the model {weights.licence}",
        download_mb=PROGRAMS_DOWNLOAD_MB + weights.download_mb,
        disk_mb=PROGRAMS_DISK_MB + round(weights.download_mb * copies) + weights.file_mb,
        steps=tuple(steps),
        services=(_service(prepare=_load),),
        choice=weights.model_dump(),
        usage=_usage(),
        upgrade=UPGRADE,
    )


def _service(**more: Any) -> Service:
    return Service(
        LOCAL_MODEL,
        8383,
        lambda site: [site.program("ollama"), "serve"],
        # llama.cpp has this path too, so a server that an earlier agentlab started is found.
        lambda site: site.answers(LOCAL_MODEL, "/v1/models"),
        _settings,
        **more,
    )


def _settings(site: Site) -> dict[str, str]:
    return {
        "OLLAMA_HOST": f"{LOOPBACK}:{site.port(LOCAL_MODEL)}",
        "OLLAMA_MODELS": str(site.data / "ollama"),
        "OLLAMA_KEEP_ALIVE": "-1",  # only a loaded model reports the size of its context
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_NUM_PARALLEL": "1",  # calls wait their turn, so only one context is in memory
    }


def _source(weights: Weights, site: Site) -> Path:
    return site.data / "models" / weights.repository


def _model_file(weights: Weights, site: Site) -> Path:
    path = _source(weights, site) / weights.files[0] if weights.repository else Path(weights.name)
    check_gguf(path)
    return path


def _import(weights: Weights, site: Site) -> None:
    family: chat_templates.Family | None = chat_templates.SMOLLM2
    if weights.needs_converting:
        source, options = _source(weights, site), ["--quantize", "q8_0"]
    else:
        source, options = _model_file(weights, site), []
        family = chat_templates.family_of(source)
    modelfile = site.downloads / "Modelfile"
    template = f'TEMPLATE """{chat_templates.go_template(family)}"""\n' if family else ""
    write_whole(modelfile, f'FROM """{source}"""\n{template}')
    with running.briefly(_service(), site):
        create = [site.program("ollama"), "create", IMPORTED, "--file", str(modelfile), *options]
        site.run(create, _settings(site))
        if _ask(site, "show", model=IMPORTED).get("template") == "{{ .Prompt }}":
            raise AgentlabError(
                f"{weights.name} has no chat template that Ollama knows, so its replies would "
                "make no sense. Choose an instruction-tuned model, such as one of Qwen, Llama 3 "
                "or Gemma."
            )
    _delete_unused_blobs(site.data / "ollama")


def _delete_unused_blobs(store: Path) -> None:
    """A conversion leaves gigabytes behind, which Ollama deletes only at some later start."""
    manifests = [path for path in store.glob("manifests/**/*") if path.is_file()]
    in_use = b"".join(path.read_bytes() for path in manifests)
    for blob in store.glob("blobs/sha256-*"):
        if blob.name.removeprefix("sha256-").encode() not in in_use:
            blob.unlink()


def _load(site: Site) -> None:
    """Apply the user's settings and load the model, so that a fault shows now and not in a lab."""
    parameters = {
        "num_ctx": _whole_number("LLAMA_ARG_CTX_SIZE", 8192) or 2**20,  # 0 is the model's own limit
        "num_thread": _whole_number("LLAMA_ARG_THREADS", 0),  # 0 lets Ollama choose
    }
    _ask(site, "create", model=LOCAL_MODEL, parameters=parameters, **{"from": IMPORTED})
    _ask(site, "generate", model=LOCAL_MODEL)


def _whole_number(setting: str, default: int) -> int:
    try:
        return max(0, int(os.environ.get(setting, "").strip() or default))
    except ValueError:
        raise AgentlabError(f"{setting} is not a whole number. Correct it, or unset it.") from None


def _ask(site: Site, action: str, **body: Any) -> Any:
    import httpx

    url, log = f"{site.url(LOCAL_MODEL)}/api/{action}", site.logs / f"{LOCAL_MODEL}.log"
    try:
        reply = httpx.post(
            url, json=body | {"stream": False}, timeout=running.START_SECONDS, trust_env=False
        )
        if reply.is_success:
            return reply.json()
        cause = reply.text
    except (httpx.HTTPError, json.JSONDecodeError) as error:
        cause = repr(error)
    raise AgentlabError(
        f"Ollama cannot load the model: {cause[:500]}\nIts log is {log}. If there is not enough "
        "memory, set LLAMA_ARG_CTX_SIZE to 4096. Otherwise choose another model with --model."
    )


def _usage() -> str:
    setting = "$env:AGENTLAB_MODEL = '{}'" if os.name == "nt" else "export AGENTLAB_MODEL={}"
    return (
        "It has no password: any user of this machine can call it, and change its models.\nFor "
        "the labs' demonstrations to use it (checks still use the mock), run:\n  "
        f"{setting.format(LOCAL_MODEL)}\n  agentlab start"
    )


SERVER = _recipe(DEFAULT)
