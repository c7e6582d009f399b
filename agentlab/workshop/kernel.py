"""The kernel that labs run in."""

from jupyter_client.kernelspec import KernelSpecManager
from traitlets import default


class OwnKernelOnly(KernelSpecManager):
    """With no folder to search, `python3` is the running Python, whatever else is registered."""

    @default("kernel_dirs")
    def no_folders(self) -> list[str]:
        return []
