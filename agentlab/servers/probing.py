"""Ports and health checks."""

import socket
import sys

LOOPBACK = "127.0.0.1"


def free_port(preferred: int) -> int:
    with socket.socket() as listener:
        if sys.platform == "linux":  # so that a restart gets the port that it has just left
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            listener.bind((LOOPBACK, preferred))
        except OSError:
            listener.bind((LOOPBACK, 0))
        return int(listener.getsockname()[1])


def answers(url: str, key: str) -> bool:
    """Whether a loopback address gives a 200. No proxy is used."""
    import httpx

    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        return httpx.get(url, headers=headers, timeout=5, trust_env=False).status_code == 200
    except httpx.HTTPError:
        return False
