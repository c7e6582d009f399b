"""How a conversation and its tools are written out for a model that Ollama runs.

A GGUF file carries a Jinja template for this. Ollama reads only Go templates, and those that it
chooses by itself mostly have no tools. So the Jinja template serves only to name the family.
"""

import mmap
import struct
from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Family:
    """The text that a family of models expects around each part of a conversation."""

    system: str
    user: str
    assistant: str
    end: str
    call: str = "<tool_call>\n{}\n</tool_call>"
    reply_start: str = ""


def _chatml(role: str) -> str:
    return f"<|im_start|>{role}\n"


def _llama(role: str) -> str:
    return f"<|start_header_id|>{role}<|end_header_id|>\n\n"


def _gemma(role: str) -> str:
    return f"<start_of_turn>{role}\n"


CHATML = Family(_chatml("system"), _chatml("user"), _chatml("assistant"), "<|im_end|>\n")
SMOLLM2 = replace(CHATML, call="<tool_call>[{}]</tool_call>")  # trained to write a list
# An empty thought turns thinking off. On a laptop, thinking takes minutes for each reply.
QWEN3 = replace(CHATML, reply_start="<think>\n\n</think>\n\n")
LLAMA3 = Family(_llama("system"), _llama("user"), _llama("assistant"), "<|eot_id|>")
GEMMA = Family(_gemma("user"), _gemma("user"), _gemma("model"), "<end_of_turn>\n")  # no system role

# The first family whose words are all in the Jinja template is taken. None leaves it to Ollama.
SIGNS: list[tuple[tuple[str, ...], Family | None]] = [
    (("<|im_sep|>",), None),  # Phi-4 only looks like ChatML
    (("<|im_start|>", "enable_thinking"), QWEN3),
    (("<|im_start|>", "SmolLM"), SMOLLM2),
    (("<|im_start|>",), CHATML),
    (("<|start_header_id|>",), LLAMA3),
    (("<start_of_turn>",), GEMMA),
]


def family_of(gguf: Path) -> Family | None:
    jinja = _jinja_template(gguf)
    return next((family for words, family in SIGNS if all(word in jinja for word in words)), None)


def go_template(family: Family) -> str:
    example = family.call.format('{"name": "tool_name", "arguments": {"argument_name": "value"}}')
    call = family.call.format(
        '{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}'
    )
    # Ollama finds calls in a reply by the first plain text here, so that must be the tag alone.
    call = call.replace("<tool_call>", '<tool_call>{{ "" }}')
    return "".join(
        [
            "{{ if or .System .Tools }}" + family.system + "{{ .System }}",
            "{{ if .Tools }}\n\nYou have access to the following tools:\n",
            "<tools>\n{{ range .Tools }}{{ json . }}\n{{ end }}</tools>\n\n",
            f"To call a tool, reply in exactly this format, with no other text:\n{example}\n",
            "When you have the tool's result, or need no tool, answer in plain text.{{ end }}",
            family.end + "{{ end }}",
            "{{ range .Messages }}",
            '{{ if eq .Role "user" }}' + family.user + "{{ .Content }}" + family.end,
            '{{ else if eq .Role "tool" }}' + family.user,
            "<tool_response>\n{{ .Content }}\n</tool_response>" + family.end,
            '{{ else if eq .Role "assistant" }}' + family.assistant + "{{ .Content }}",
            "{{ if .ToolCalls }}{{ range .ToolCalls }}" + call + "{{ end }}{{ end }}" + family.end,
            "{{ end }}{{ end }}",
            family.assistant + family.reply_start,
        ]
    )


def _jinja_template(gguf: Path) -> str:
    """GGUF stores a key, the type 8 for text, and the text. Each text has its length before it."""
    name = b"tokenizer.chat_template"
    key = struct.pack("<Q", len(name)) + name + struct.pack("<I", 8)
    with gguf.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if (found := data.find(key, 0, 10**8)) < 0:  # the keys come before the weights
            return ""
        start = found + len(key) + 8
        length = int.from_bytes(data[start - 8 : start], "little")
        return data[start : start + min(length, 10**6)].decode(errors="replace")
