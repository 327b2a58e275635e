"""A real JupyterLab, and a notebook in it driven through a browser."""

import json
import os
import secrets
import sys
from contextlib import contextmanager
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from tests.support.llama import free_port, serving

_SETTINGS = {"apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False}}


@contextmanager
def jupyterlab(root, home, program=(sys.executable, "-m", "jupyterlab")):
    """Serve the folder `root`, with settings in `home`. It gives a function from file to URL."""
    for name, values in _SETTINGS.items():
        file = home / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))
    port = free_port()
    token = secrets.token_hex()
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTERLAB_WORKSPACES_DIR", "IPYTHONDIR")
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("OPENAI_", "ANTHROPIC_"))
    }
    environment |= {name: str(home / name) for name in folders}
    environment |= {"JUPYTERLAB_SETTINGS_DIR": str(home / "settings"), "JUPYTER_TOKEN": token}
    flags = "--no-browser", "--allow-root", "--expose-app-in-browser", "--ip=127.0.0.1"
    offline = "--LabApp.extension_manager=readonly"
    command = [*program, *flags, offline, f"--port={port}"]
    server = f"http://127.0.0.1:{port}"

    def address_of(file):
        return f"{server}/lab/tree/{file.resolve().relative_to(root)}?reset&token={token}"

    with serving(command, f"{server}/api", cwd=root, env=environment):
        yield address_of


class Notebook:
    """A notebook that is open in the browser. Given `sources`, it is first written with them."""

    def __init__(self, page, address_of, *sources, file=Path("test.ipynb")):
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        if sources:
            cells = [new_code_cell(source) for source in sources]
            nbformat.write(new_notebook(cells=cells, metadata=kernel), file)
        self.page = page
        self.file = file
        self.errors = []
        page.set_default_timeout(60_000)
        page.goto(address_of(file))
        context = "window.jupyterapp?.shell.currentWidget?.sessionContext"
        page.wait_for_function(f"{context}?.session?.kernel?.status == 'idle'")
        page.evaluate("jupyterapp.shell.collapseLeft()")
        page.on("pageerror", lambda error: self.errors.append(error))

    def command(self, name, **arguments):
        script = "([name, args]) => jupyterapp.commands.execute(name, args).then(() => null)"
        self.page.evaluate(script, [name, arguments])

    def python(self, expression):
        """Give the repr of an expression in the notebook's kernel."""
        script = """async (code) => {
            const kernel = jupyterapp.shell.currentWidget.sessionContext.session.kernel;
            const reply = await kernel.requestExecute({code: "", user_expressions: {code}}).done;
            const result = reply.content.user_expressions.code;
            return result.data?.["text/plain"] ?? result.evalue;
        }"""
        return self.page.evaluate(script, expression)

    def cell(self, variant, case):
        return self.page.locator(f'[data-variant="{variant}"][data-case="{case}"]')

    def button(self, name):
        return self.page.locator(".wb-app").get_by_role("button", name=name, exact=True)

    def tab(self, name):
        self.page.locator(".wb-side .lm-TabBar-tab", has_text=name).click()

    def close(self):
        self.command("kernelmenu:shutdown")
