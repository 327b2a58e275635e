"""The file that keeps a notebook's draft, so that it outlives the kernel.

Each notebook has its own. A kernel locks the one that it uses, so that no other takes it.
"""

import json
import os
import uuid
from contextlib import suppress
from pathlib import Path

from workbench.core.errors import InputError, StoreError
from workbench.files.output import write_text
from workbench.live.draft import Draft, Drafts
from workbench.live.earlier_drafts import from_first_format
from workbench.store.claims import Claim
from workbench.suite.suite import Suite
from workbench.util.secrets import Secrets
from workbench.util.values import digest, to_json

_FORMAT = 2
_FILES: dict[tuple[Path, str], "DraftFile"] = {}  # this kernel's, by their stem and notebook


class DraftFile:
    """One notebook's drafts of one suite. `notebook` is its path from the suite, if it is known."""

    def __init__(self, path: Path, notebook: str) -> None:
        self.path = path
        self._notebook = notebook
        self._is_locked = False

    def lock(self) -> bool:
        """Keep the file for this kernel, until that ends. False if another kernel has it."""
        if not self._is_locked:
            number = int(digest(self.path.name)[:11], 16)
            claim = Claim(self.path.with_name("claims").resolve(), model=0, call=number)
            try:
                self._is_locked = claim.take()
            except StoreError:  # the notebook's name alone must then keep two kernels apart
                self._is_locked = True
        return self._is_locked

    def read(self, suite: Suite) -> Drafts:
        """Read the history, or start an empty one.

        A file that cannot be read is set aside, so that the next edit does not overwrite it.
        """
        with suppress(FileNotFoundError, NotADirectoryError):
            try:
                data = json.loads(self.path.read_bytes())
                if "format" not in data:
                    return from_first_format(data, suite)
                return Drafts.model_validate(data)
            except (ValueError, TypeError):
                self.path.replace(self.path.with_suffix(".unreadable"))
        return Drafts()

    def write(self, drafts: Drafts) -> None:
        """Write the history, or delete the file if it is empty. Raises InputError if it cannot."""
        if drafts == Drafts():
            with suppress(OSError):
                self.path.unlink()
            return
        with suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
        self.lock()
        about = {"format": _FORMAT, "notebook": self._notebook}
        text = to_json(about | drafts.model_dump())
        if Secrets().out_of_output(text) != text:  # a past step has what is now known as a key
            check_holds_no_key(drafts.steps[-1])
            text = to_json(about | Drafts(steps=[Draft(), drafts.steps[-1]]).model_dump())
        write_text(self.path, text)


def check_holds_no_key(draft: Draft) -> None:
    """Raise InputError if a draft has a real key, or has what looks like one in a model's text."""
    secrets = Secrets()
    text = to_json(draft.model_dump())
    models: list[object] = [draft.judge, *(f.typed.get("model") for f in draft.variants.values())]
    models += [(form.base.get("model"), form.typed.get("model")) for form in draft.graders.values()]
    if secrets.out_of_output(text) != text or secrets.out_of(str(models)) != str(models):
        raise InputError(
            "this text holds a key, so the edit was refused. API keys are never stored. Put the "
            "key in an environment variable, and give that variable's name as `api_key_env`."
        )


def draft_file(suite: Suite, store: Path) -> DraftFile:
    """Give this notebook's file: the one that it had, or one that nobody has, or else a new one."""
    origin = suite.path.name if suite.path else [*suite.variants, suite.cases[0].id]
    stem = (store / "drafts" / digest([suite.name, origin])[:12]).absolute()
    notebook = os.environ.get("JPY_SESSION_NAME", "")  # which Jupyter's server sets
    if notebook:
        with suppress(ValueError):  # it is on another drive
            notebook = os.path.relpath(notebook, suite.folder)
    if (stem, notebook) not in _FILES:
        files = (DraftFile(path, notebook) for path in _files_to_take(stem, notebook, suite.folder))
        new = DraftFile(stem.with_name(f"{stem.name}-{uuid.uuid4().hex[:8]}.json"), notebook)
        _FILES[stem, notebook] = next((file for file in files if file.lock()), new)
    return _FILES[stem, notebook]


def _files_to_take(stem: Path, notebook: str, folder: Path) -> list[Path]:
    """List a notebook's own files, and then those of no notebook, or of one that has gone."""
    ranked = []
    for path in stem.parent.glob(f"{stem.name}*.json"):
        with suppress(OSError):
            owner = _notebook_of(path)
            if owner == notebook or not (folder / owner).is_file():
                ranked.append((owner == notebook, path.stat().st_mtime, path))
    return [path for _, _, path in sorted(ranked, reverse=True)]


def _notebook_of(path: Path) -> str:
    with suppress(ValueError, AttributeError):
        return str(json.loads(path.read_bytes()).get("notebook", ""))
    return ""
