"""A real JupyterLab, and a notebook in it driven through a browser."""

import json
import os
import re
import secrets
import sys
from contextlib import contextmanager
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from tests.support.llama import free_port, serving

_AXE = Path(__file__).parents[2] / "frontend/node_modules/axe-core/axe.min.js"
_SETTINGS = {"apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False}}


@contextmanager
def jupyterlab(root, home, program=(sys.executable, "-m", "jupyterlab"), variables=None):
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
    environment |= variables or {}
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

    @property
    def app(self):
        return self.page.get_by_role("region", name="Prompt Workbench")

    @property
    def verdict(self):
        return self.app.get_by_role("region", name="Verdict")

    @property
    def open_case(self):
        return self.app.get_by_role("region", name="The open case")

    def answer(self, variant):
        return self.app.get_by_role("region", name=f"Answer of {variant}", exact=True)

    def cell(self, variant, case):
        return self.page.locator(f'[data-variant="{variant}"][data-case="{case}"]')

    def button(self, name):
        """The button whose name starts with these words."""
        return self.app.get_by_role("button", name=re.compile(rf"^{re.escape(name)}(\s|$)"))

    def box(self, name):
        return self.app.get_by_role("textbox", name=name, exact=True)

    def tab(self, name):
        self.app.get_by_role("tab", name=name, exact=True).click()

    def choose(self, menu, item):
        """Open the menu or the picker whose name starts so, and choose one of its items."""
        self.button(menu).click()
        self.app.locator(":popover-open").get_by_text(item, exact=True).click()

    def tick(self, picker, label, on=True):
        self.button(picker).click()
        self.app.get_by_role("checkbox", name=label, exact=True).set_checked(on)
        self.page.keyboard.press("Escape")

    def serious_violations(self):
        """What axe finds wrong with the app's accessibility, if it is serious or worse."""
        self.page.evaluate(_AXE.read_text(encoding="utf-8"))
        violations = self.page.evaluate(
            "axe.run('.wb:has(> section)').then((all) => all.violations)"
        )
        return [
            (each["id"], node["html"][:200], node["failureSummary"])
            for each in violations
            for node in each["nodes"]
            if each["impact"] in ("serious", "critical")
        ]

    def close(self):
        self.command("kernelmenu:shutdown")
