"""What one notebook may use."""

from dataclasses import dataclass

MB = 2**20


@dataclass(frozen=True)
class Limits:
    """Seconds leave out time spent waiting for a busy machine. A check has its exercise's limit."""

    cell_seconds: float = 30
    grace_seconds: float = 3  # between asking code to stop and killing its kernel
    start_seconds: float = 180  # for a kernel to start and load the lab's frameworks
    notebook_seconds: float = 600  # replays included
    replays: int = 20
    memory_bytes: int = 2048 * MB
    file_bytes: int = 256 * MB
    folder_bytes: int = 1024 * MB
    processes: int = 64
