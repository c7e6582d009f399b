#!/usr/bin/env bash
# Gradescope runs this once, when it builds the image.
set -euo pipefail
root="${AUTOGRADER_DIR:-/autograder}"

# uv also fetches a Python if the image's own is too old.
if ! command -v uv >/dev/null; then
    apt-get update
    apt-get install -y python3-pip
    python3 -m pip install --target "$root/tools" uv
    PATH="$root/tools/bin:$PATH"
fi
export UV_PYTHON_INSTALL_DIR="$root/python"
uv venv --python ">=3.11,<3.14" "$root/venv"
uv pip install --python "$root/venv" --compile-bytecode "$root/source/course"
