"""Execute one notebook with papermill, in a kernel that belongs to this interpreter."""

import contextlib
import logging
import os
import re
import signal
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import papermill
import psutil
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient.exceptions import DeadKernelError

from rfcore.errors import REFUSED
from rfcore.publish import inputs

_LONGEST_FOLDER = 60  # bytes, since the path of a socket in it may have about 100

_running: set["_Kernel"] = set()

logging.getLogger("papermill").setLevel(logging.CRITICAL)  # failures are reported by `execute`


class _Kernel(AsyncKernelManager):
    """A kernel that no kernelspec, profile or module of the user's can alter."""

    environment: Mapping[str, str]
    group: int | None = None
    process: psutil.Process | None = None

    @property
    def kernel_spec(self) -> KernelSpec:
        options = ["--HistoryManager.enabled=False", "--InteractiveShellApp.ignore_cwd=True"]
        options += ["--IPKernelApp.exec_lines=__import__('sitecustomize').import_beside()"]
        options += ["--IPKernelApp.kernel_class=ipykernel.ipkernel.IPythonKernel"]
        argv = [sys.executable, "-P", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        return KernelSpec(argv=argv + options, language="python", display_name="Python 3")

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        await super().start_kernel(**options | {"env": dict(self.environment)})
        self.group = getattr(self.provisioner, "pgid", None)
        with contextlib.suppress(psutil.Error):
            self.process = psutil.Process(self.provisioner.pid)  # type: ignore[union-attr]

    def kill(self) -> None:
        """Kill the kernel and its workers, which would outlive it if it had died first."""
        if self.group:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.group, signal.SIGTERM)
        elif self.process:  # Windows has no process groups
            kill_tree(self.process)


def kill_tree(top: psutil.Process) -> None:
    """Kill a process and all that descend from it."""
    with contextlib.suppress(psutil.Error):
        for process in [top, *top.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                process.kill()


def execute(
    notebook: Path,
    values: Mapping[str, Any],
    environment: Mapping[str, str],
    on_cell: Callable[[int], None],
    *,
    scratch: Path,
    beside: Path | None,
) -> tuple[str | None, inputs.Inputs]:
    """Execute ``notebook`` in place. Return what went wrong, if anything did, and what it read.

    It may import from the folder ``beside``. What it reads in ``scratch`` is no input.
    """
    usual = tempfile.gettempdir()
    is_fit = os.name != "posix" or (len(os.fsencode(usual)) <= _LONGEST_FOLDER and ":" not in usual)
    with tempfile.TemporaryDirectory(
        prefix="rfcore-", dir=usual if is_fit else "/tmp", ignore_cleanup_errors=True
    ) as private:
        kernel = _Kernel(connection_file=f"{private}/kernel.json")
        if os.name == "posix":  # kernels that start together can race for the same TCP port
            kernel.transport, kernel.ip = "ipc", f"{private}/socket"
        kernel.environment = {
            **inputs.prepare(Path(private), scratch, beside),
            **environment,
            "IPYTHONDIR": private,
            "MPLBACKEND": "agg",
        }
        _running.add(kernel)
        try:
            problem = _papermill(notebook, values, kernel, on_cell)
        finally:
            kernel.kill()
            _running.discard(kernel)
            if kernel.has_kernel:
                run_sync(kernel.shutdown_kernel)(now=True)
        return problem, inputs.collect(Path(private))


def _papermill(
    notebook: Path, values: Mapping[str, Any], kernel: _Kernel, on_cell: Callable[[int], None]
) -> str | None:
    template = str(notebook).replace("{", "{{").replace("}", "}}")  # papermill formats its paths
    reply: dict[str, Any] = {}  # some errors, such as an unknown magic, are in no output
    try:
        papermill.execute_notebook(
            template,
            template,
            dict(values),
            kernel_name="python3",
            language="python",
            progress_bar=False,
            request_save_on_cell_execute=False,
            start_timeout=300,
            km=kernel,
            on_cell_start=lambda cell, cell_index: on_cell(cell_index),
            on_cell_error=lambda execute_reply, **_: reply.update(execute_reply["content"]),
        )
    except papermill.PapermillExecutionError as error:
        name = reply.get("ename", error.ename)
        message = re.sub(r"\x1b\[[\d;]*m", "", reply.get("evalue", error.evalue))
        if name == "CheckFailed":
            return f"failed checks: {message}"
        if name == "ParameterError":
            return REFUSED + message
        return f"crashed in cell In [{error.exec_count}]: {name}: {message}"
    except DeadKernelError:
        return "the kernel died; it may have been killed, or have run out of memory"
    except RuntimeError as error:
        return f"the kernel did not start: {error}"
    return None


def kill_all() -> None:
    """Kill every kernel that is running, so that each `execute` returns."""
    for kernel in list(_running):
        kernel.kill()
