"""Follows a guide word for word, as its reader would.

Run it as `python -m tests.support.guides GUIDE NEW_FOLDER`, which leaves out `workbench lab`.

A guide's code blocks are taken in order:

- `sh` is run by bash. A command that should fail ends in a comment such as `# exits 1`.
  `workbench lab` stands alone in its block, and stays open until the next block.
- A block whose first line is a comment with a file's path is that file.
- Any other `python` block is run as a script.
- `text` is a part of what the block before it printed. Digits and spacing may differ, since the
  embedded model's answers vary with the processor. `…` stands for any text.

If `tests/guides/NAME.py` exists, its function `answer` stands in for OpenAI's models.
"""

import os
import re
import shlex
import signal
import string
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path

from tests.support.docs import ROOT
from tests.support.lab import Notebook, jupyterlab
from tests.support.service import Service

GUIDES = [ROOT / "docs/tutorial.md", *sorted((ROOT / "docs/guides").glob("*.md"))]

_STEP = re.compile(
    r"^```(?P<language>\w*)\n(?P<code>.*?)^```|^!\[[^\]]*\]\((?P<picture>[^)]*)\)", re.M | re.S
)
_FILE_NAME = re.compile(r"# ([\w./-]+\.\w+)\n")
_EXIT_CODE = re.compile(r" # exits (\d).*")
_NO_SPACES = str.maketrans("", "", string.whitespace)
_GIT_IDENTITY = {
    f"GIT_{role}_{part}": "reader" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")
}


class Reader:
    """Somebody with a terminal in `folder`, the commands in `scripts`, and maybe a browser page."""

    def __init__(self, folder, scripts=None, page=None):
        self.folder = Path(folder).resolve()
        self.scripts = scripts or Path(sys.executable).parent
        self.page = page
        self.notebook = None
        self.printed = ""
        self.transcript = ""
        self._lab = ExitStack()
        self._at_end = ExitStack()
        self._variables = _GIT_IDENTITY | {
            "PATH": f"{self.scripts}{os.pathsep}{os.environ['PATH']}",
            "COLUMNS": "100",
        }

    def follow(self, guide, at_picture=lambda file: None):
        """Do all that the guide says. `at_picture` is called where it shows a picture."""
        with Service() as service, self._at_end, self._lab:
            self._stand_in_for_openai(guide, service)
            for step in _STEP.finditer(guide.read_text(encoding="utf-8")):
                if step["picture"]:
                    at_picture(guide.parent / step["picture"])
                else:
                    self._lab.close()
                    self._do(step["language"], step["code"])

    def _stand_in_for_openai(self, guide, service):
        name = guide.stem.replace("-", "_")
        if (ROOT / "tests/guides" / f"{name}.py").exists():
            service.answer = import_module(f"tests.guides.{name}").answer
            self._variables["OPENAI_BASE_URL"] = f"{service.url}/v1"
            self._variables["OPENAI_API_KEY"] = "loopback-key"

    def _do(self, language, code):
        if named := _FILE_NAME.match(code):
            file = self.folder / named[1]
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(code, encoding="utf-8")
        elif language == "text":
            missing = lines_not_in(self.printed, code)
            assert not missing, f"These lines were not printed: {missing}\n\n{self.printed}"
        elif language == "python":
            self._run(self.scripts / "python", "-c", code)
        elif code.startswith("workbench lab"):
            if self.page:
                arguments = shlex.split(code, comments=True)[2:]
                self.notebook = self._lab.enter_context(self.lab(*arguments))
        else:
            assert language == "sh", f"A reader would not know what to do with:\n{code}"
            self.shell(code)

    def shell(self, script):
        script = _EXIT_CODE.sub(r" && exit 99 || test $? = \1", script)
        with tempfile.NamedTemporaryFile("r", encoding="utf-8") as last_folder:
            self._run("bash", "-ec", f"{script}\npwd > {shlex.quote(last_folder.name)}")
            self.folder = Path(last_folder.read().strip())

    def _run(self, *command):
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("OPENAI_", "ANTHROPIC_"))
        }
        process = subprocess.Popen(
            command,
            cwd=self.folder,
            env=inherited | self._variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            process_group=0,
        )
        self._at_end.callback(_end_what_is_left, process.pid)
        self.printed, _ = process.communicate()
        self.transcript += self.printed
        assert process.returncode == 0, f"{command[-1]}\n\n{self.printed}"

    @contextmanager
    def lab(self, suite, *flags):
        """Run `workbench lab`, and give its notebook, open in the browser."""
        suite = (self.folder / suite).resolve()
        name = flags[flags.index("--open") + 1] if "--open" in flags else "workbench"
        program = self.scripts / "workbench", "lab", suite, *flags
        with (
            tempfile.TemporaryDirectory() as home,
            jupyterlab(suite, Path(home), program, self._variables) as address_of,
        ):
            notebook = Notebook(self.page, address_of, file=suite / f"{name}.ipynb")
            if name != "workbench":
                notebook.command("notebook:run-all-cells")
            self.page.locator(".wb").first.wait_for()
            yield notebook
            self.page.goto("about:blank")


def _end_what_is_left(process_group):
    """End a server that a block started in the background."""
    with suppress(ProcessLookupError):
        os.killpg(process_group, signal.SIGTERM)


def lines_not_in(printed, shown):
    """Give the lines of `shown` that are no part of `printed`."""
    printed = _without_details(printed)
    missing = []
    for line in shown.splitlines():
        parts = [re.escape(_without_details(part)) for part in line.split("…")]
        if not re.search(".*".join(parts), printed):
            missing.append(line)
    return missing


def _without_details(text):
    return re.sub(r"\d+(?:[.,]\d+)*", "0", text).translate(_NO_SPACES)


if __name__ == "__main__":
    Path(sys.argv[2]).mkdir(parents=True)
    reader = Reader(sys.argv[2])
    try:
        reader.follow(Path(sys.argv[1]))
    finally:
        print(reader.transcript)
