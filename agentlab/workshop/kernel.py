"""The kernel that labs run in."""

from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from traitlets import default


class OwnKernelOnly(KernelSpecManager):
    """With no folder to search, `python3` is the running Python, whatever else is registered."""

    @default("kernel_dirs")
    def no_folders(self) -> list[str]:
        return []

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        """Its kernel can say which cell to run, even before a lab's first cell has run."""
        spec = super().get_kernel_spec(kernel_name)
        spec.argv = [*spec.argv, "--ext=agentlab.session.cells"]
        return spec
