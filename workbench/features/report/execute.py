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
    notebook: Path, executed: Path, parameters: Mapping[str, str], set_up: str, folder: Path
) -> None:
    """Run `set_up` and then `notebook` in a folder, and save that as `executed`, as far as it got.

    Two interrupts are passed on to the kernel, and a third kills it.
    """
    kernels: list[Any] = []  # their processes
    interrupts = 0

    class OwnKernel(AsyncKernelManager):
        async def start_kernel(self, **options: object) -> None:  # type: ignore[override]
            # With no folders to search, an installed kernel of the same name cannot take over.
            self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
            self.transport_encryption = "auto"
            # What bypasses Python's streams cannot be told apart by case, so it stays off the page.
            options["extra_arguments"] = [
                *cast(list[str], options.get("extra_arguments", [])),
                "--IPKernelApp.capture_fd_output=False",
            ]
            await super().start_kernel(**options | {"stdout": sys.__stderr__, "cwd": str(folder)})
            kernels.append(getattr(self.provisioner, "process"))  # noqa: B009

    def before_cell(**_: object) -> None:
        if interrupts:
            raise IncompleteError

    def pass_on() -> None:
        nonlocal interrupts
        interrupts += 1
        for kernel in kernels:
            with suppress(ProcessLookupError):
                if interrupts < 3:
                    _interrupt(kernel)
                else:
                    kernel.kill()

    hooks = {"kernel_manager_class": OwnKernel, "on_cell_start": before_cell}
    # On the main thread, nbclient would take over the signal.
    with on_interrupt(pass_on), ThreadPoolExecutor(1) as thread:
        work = thread.submit(_papermill, notebook, executed, parameters, set_up, hooks)
    if interrupts:
        raise IncompleteError(
            "the report was interrupted, and the last one is unchanged. What arrived is kept, and "
            "the next run makes only the missing calls."
        )
    work.result()


def _interrupt(kernel: Any) -> None:
    """On Windows a signal would kill the kernel, which listens for an event instead."""
    if sys.platform == "win32":
        from jupyter_client.win_interrupt import send_interrupt

        send_interrupt(kernel.win32_interrupt_event)
    else:
        kernel.send_signal(signal.SIGINT)


def _papermill(
    notebook: Path, executed: Path, parameters: Mapping[str, str], set_up: str, hooks: Json
) -> None:
    source = read_notebook(notebook)
    first = nbformat.v4.new_code_cell(set_up, metadata={"tags": [_SET_UP]})  # type: ignore[no-untyped-call]
    source.cells.insert(0, first)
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
        raise CellError(
            f"{notebook}, cell {_number(read_notebook(executed), error.exec_count)} "
            f"({first_line!r}) raised {error.ename}: {error.evalue}\n"
            f"The notebook is in {executed}, as far as it ran."
        ) from None
    except DeadKernelError:
        raise WorkbenchError(
            f"the kernel died while it ran {notebook}. It is in {executed}, as far as it ran."
        ) from None
    finally:
        if executed.exists():  # whoever runs it again is not in this report
            saved = read_notebook(executed)
            saved.cells = [c for c in saved.cells if _SET_UP not in c.metadata.get("tags", ())]
            write_output(executed, json.dumps(saved, indent=1, ensure_ascii=False))


def _number(executed: NotebookNode, execution_count: int) -> int:
    """A cell's position in the user's notebook, not counting the cells that papermill adds."""
    added = {_SET_UP, "injected-parameters", "papermill-error-cell-tag"}
    own = [cell for cell in executed.cells if added.isdisjoint(cell.metadata.get("tags", ()))]
    counts = [cell.get("execution_count") for cell in own]
    return counts.index(execution_count) + 1 if execution_count in counts else 1
