"""Opens one of the package's notebooks in JupyterLab."""

import json
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from workbench.core.errors import InputError, suggest
from workbench.files.output import write_text
from workbench.package import bundled
from workbench.results.views.html import STATIC
from workbench.suite.suite import load


def notebook_for(path: Path, name: str = "workbench") -> Path:
    """The suite's own copy of a notebook, which is written beside it the first time."""
    names = sorted(notebook.stem for notebook in bundled("notebooks").glob("*.ipynb"))
    if name not in names:
        raise InputError(f"there is no notebook {name!r}. {suggest(name, names)}")
    file = load(path).path
    assert file is not None
    copy = file.with_name(f"{name}.ipynb" if file.stem == "suite" else f"{file.stem}-{name}.ipynb")
    if not copy.exists():
        notebook = json.loads(bundled(f"notebooks/{name}.ipynb").read_bytes())
        for cell in notebook["cells"]:
            for number, line in enumerate(cell["source"]):
                if line.startswith("suite = None"):
                    cell["source"][number] = f"suite = {file.name!r}\n"
        write_text(copy, json.dumps(notebook, indent=1, ensure_ascii=False) + "\n")
    return copy


def _page_config(notebook: Path) -> dict[str, object]:
    return {"page_config_data": {"workbenchNotebook": notebook.name}}


def open_lab(path: Path, name: str, flags: Sequence[str]) -> int:
    """Run JupyterLab until the user ends it, and return its exit code."""
    notebook = notebook_for(path, name)
    command = [sys.executable, "-m", "jupyterlab", str(notebook), *flags]
    if name == "workbench":  # the extension in `frontend/src/entries/lab.ts` runs its cell
        command += [
            f"--LabApp.extra_labextensions_path={STATIC / 'labextensions'}",
            f"--ServerApp.tornado_settings={_page_config(notebook)!r}",
        ]
    with subprocess.Popen(command, cwd=notebook.parent) as server:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server gets it too, and asks first
        signal.signal(signal.SIGTERM, lambda *_: server.terminate())
        return server.wait()
