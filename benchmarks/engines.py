"""Ollama's speed beside llama.cpp's, on one GGUF file: python -m benchmarks.engines FILE.gguf

Both come from conda-forge, and are installed in a temporary folder unless --ollama and
--llama-server name the programs. Each gets one thread and the same prompts, in turns. The rates
are tokens for each second of processor time, so other work on the machine changes them little.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import psutil

from agentlab.servers.probing import LOOPBACK, answers, free_port

PACKAGES = ("ollama=0.24.0=cpu*", "llama.cpp=9222=cpu*")
# Reading is timed on a long prompt with a reply of one token, and writing the other way round.
TASKS = {
    "reads": ("The ferry leaves the harbour at nine and returns at five. " * 30, 1),
    "writes": ("Once upon a time there was a little girl who", 64),
}


def serve(stack, command, url, settings):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = stack.enter_context(psutil.Popen(command, env=os.environ | settings, **quiet))
    stack.callback(process.terminate)
    while not answers(url, ""):
        if process.poll() is not None:
            raise SystemExit(f"{command[0]} stopped while starting.")
        time.sleep(0.2)
    return process


def start_llama_cpp(stack, program, weights):
    port = free_port(0)
    url = f"http://{LOOPBACK}:{port}"
    options = ["--ctx-size", "2048", "--threads", "1", "--parallel", "1", "--no-ui"]
    command = [program, "--model", weights, "--host", LOOPBACK, "--port", str(port), *options]

    def complete(prompt, limit):
        body = {"prompt": prompt, "n_predict": limit, "temperature": 0}
        reply = httpx.post(f"{url}/completion", json=body, timeout=600, trust_env=False).json()
        return {"reads": reply["tokens_evaluated"], "writes": reply["tokens_predicted"]}

    return serve(stack, command, f"{url}/health", {}), complete


def start_ollama(stack, program, weights, folder):
    url = f"http://{LOOPBACK}:{free_port(0)}"
    settings = {"OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1", "HOME": str(folder)}
    process = serve(stack, [program, "serve"], url, settings)
    (folder / "Modelfile").write_text(f'FROM "{weights}"', encoding="utf-8")
    create = [program, "create", "timed", "--file", folder / "Modelfile"]
    subprocess.run(create, env=os.environ | settings, capture_output=True, check=True)

    def complete(prompt, limit):
        options = {"num_predict": limit, "temperature": 0, "num_thread": 1, "num_ctx": 2048}
        body = {"model": "timed", "prompt": prompt, "raw": True, "stream": False}
        body["options"] = options
        reply = httpx.post(f"{url}/api/generate", json=body, timeout=600, trust_env=False).json()
        return {"reads": reply["prompt_eval_count"], "writes": reply["eval_count"]}

    return process, complete


def processor_seconds(process):
    return sum(sum(member.cpu_times()[:2]) for member in (process, *process.children(True)))


def compare(engines, rounds):
    for _, complete in engines.values():
        complete("Load the model.", 1)
    print(f"{'Tokens a second':16}{'Ollama':>10}{'llama.cpp':>11}{'Ratio':>8}")
    for task, (prompt, limit) in TASKS.items():
        rates = {name: [] for name in engines}
        for number in range(rounds):
            for name, (process, complete) in engines.items():
                before = processor_seconds(process)
                tokens = complete(f"{number}. {prompt}", limit)[task]  # a new start: no cache hit
                rates[name].append(tokens / (processor_seconds(process) - before))
        ollama, llama_cpp = (statistics.median(rates[name]) for name in engines)
        print(f"{task:16}{ollama:10.1f}{llama_cpp:11.1f}{ollama / llama_cpp:8.1f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=lambda text: Path(text).resolve())
    parser.add_argument("--ollama")
    parser.add_argument("--llama-server")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if not (args.ollama and args.llama_server):
            create = ["micromamba", "create", "--yes", "--quiet", "--prefix", folder / "env"]
            subprocess.run(
                [*create, "--override-channels", "-c", "conda-forge", *PACKAGES], check=True
            )
        ollama = args.ollama or folder / "env/bin/ollama"
        llama_server = args.llama_server or folder / "env/bin/llama-server"
        compare(
            {
                "Ollama": start_ollama(stack, ollama, args.weights, folder),
                "llama.cpp": start_llama_cpp(stack, llama_server, args.weights),
            },
            args.rounds,
        )


if __name__ == "__main__":
    main()
