"""Runs a notebook from top to bottom, on the Python that runs this code."""

import json
import logging
import signal
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from papermill.exceptions import PapermillExecutionError

from workbench.core.errors import IncompleteError, InputError, Place, WorkbenchError, describe
from workbench.files.output import write_output
from workbench.files.text import read_text
from workbench.util.interrupts import on_interrupt
from workbench.util.values import Json, shorten

_SET_UP = "injected-report-scope"  # the tag of the cell that we add


class CellError(WorkbenchError):
    """A cell of the notebook raised."""


def read_notebook(path: Path) -> NotebookNode:
    text = read_text(path, Place())
    try:
        return cast(NotebookNode, nbformat.reads(text, as_version=4))  # type: ignore[no-untyped-call]
    except Exception as error:
        raise InputError(
            f"{path} is not a notebook ({shorten(describe(error))}). Name an .ipynb file."
        ) from None


def execute(
    notebook: Path, executed: Path, *, parameters: Mapping[str, str], set_up: str, folder: Path
) -> None:
    """Run `set_up` and then `notebook` in a folder, and save that as `executed`, as far as it got.

    Two interrupts are passed on to the kernel, and a third kills it.
    """
    kernel_processes: list[Any] = []
    interrupts = 0

    class ReportKernelManager(AsyncKernelManager):
        """Starts the kernel on this Python, and notes its process."""

        async def start_kernel(self, **options: object) -> None:  # type: ignore[override]
            # With no folders to search, an installed kernel of the same name cannot take over.
            self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
            self.transport_encryption = "auto"
            # What bypasses Python's streams cannot be told apart by case, so it stays off the page.
            options["extra_arguments"] = [
                *cast(list[str], options.get("extra_arguments", [])),
                "--IPKernelApp.capture_fd_output=False",
            ]
            options["stdout"] = sys.__stderr__
            options["cwd"] = str(folder)
            await super().start_kernel(**options)
            kernel_processes.append(getattr(self.provisioner, "process"))  # noqa: B009

        async def shutdown_kernel(self, now: bool = False, restart: bool = False) -> None:  # type: ignore[override]
            if now:
                await super().shutdown_kernel(now, restart)
                return
            # The usual way interrupts the kernel first, which logs an error if it is not yet idle.
            await self.request_shutdown(restart)
            await self.finish_shutdown(restart=restart)

    def stop_if_interrupted(**_: object) -> None:
        if interrupts:
            raise IncompleteError

    def forward_interrupt() -> None:
        nonlocal interrupts
        interrupts += 1
        for kernel in kernel_processes:
            with suppress(ProcessLookupError):
                if interrupts < 3:
                    _interrupt(kernel)
                else:
                    kernel.kill()

    hooks = {"kernel_manager_class": ReportKernelManager, "on_cell_start": stop_if_interrupted}
    # On the main thread, nbclient would take over the signal.
    with on_interrupt(forward_interrupt), ThreadPoolExecutor(1) as thread:
        work = thread.submit(
            _run_papermill, notebook, executed, parameters=parameters, set_up=set_up, hooks=hooks
        )
    if interrupts:
        raise IncompleteError(
            "the report was interrupted, and the last one is unchanged. The replies so far are "
            "stored, and the next run makes only the missing calls."
        )
    work.result()


def _interrupt(kernel: Any) -> None:
    """Interrupt a kernel. On Windows a signal would kill it, so it listens for an event."""
    if sys.platform == "win32":
        from jupyter_client.win_interrupt import send_interrupt

        send_interrupt(kernel.win32_interrupt_event)
    else:
        kernel.send_signal(signal.SIGINT)


def _run_papermill(
    notebook: Path, executed: Path, *, parameters: Mapping[str, str], set_up: str, hooks: Json
) -> None:
    source = read_notebook(notebook)
    set_up_cell = nbformat.v4.new_code_cell(set_up, metadata={"tags": [_SET_UP]})  # type: ignore[no-untyped-call]
    source.cells.insert(0, set_up_cell)
    logging.getLogger("papermill").setLevel(logging.ERROR)
    executed.parent.mkdir(parents=True, exist_ok=True)
    try:
        papermill.execute_notebook(
            source,
            executed,
            dict(parameters),
            kernel_name="python3",
            language="python",
            progress_bar=False,
            stderr_file=sys.stderr,
            iopub_timeout=120,
            **hooks,
        )
    except PapermillExecutionError as error:
        if error.ename in ("InputError", "StoreError"):
            raise InputError(error.evalue) from None
        first_line = shorten(error.source.strip().partition("\n")[0])
        number = _cell_number(read_notebook(executed), error.exec_count)
        raise CellError(
            f"{notebook}, cell {number} "
            f"({first_line!r}) raised {error.ename}: {error.evalue}\n"
            f"The notebook is in {executed}, as far as it ran."
        ) from None
    except DeadKernelError:
        raise WorkbenchError(
            f"the kernel died while it ran {notebook}. It is in {executed}, as far as it ran."
        ) from None
    finally:
        if executed.exists():
            _remove_set_up_cell(executed)


def _remove_set_up_cell(executed: Path) -> None:
    """Take our cell out of the saved notebook: whoever runs that again is not in this report."""
    saved = read_notebook(executed)
    saved.cells = [cell for cell in saved.cells if _SET_UP not in cell.metadata.get("tags", ())]
    write_output(executed, json.dumps(saved, indent=1, ensure_ascii=False))


def _cell_number(executed: NotebookNode, execution_count: int) -> int:
    """Return a cell's position in the user's notebook, not counting the cells that were added."""
    added = {_SET_UP, "injected-parameters", "papermill-error-cell-tag"}
    users_cells = [
        cell for cell in executed.cells if added.isdisjoint(cell.metadata.get("tags", ()))
    ]
    for number, cell in enumerate(users_cells, start=1):
        if cell.get("execution_count") == execution_count:
            return number
    return 1
