"""A suite's `variants` while it is edited, whether it is a mapping, a list or a folder."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from workbench.core.errors import Place
from workbench.core.messages import Message
from workbench.core.variant import PromptVariant
from workbench.files.yaml_edit import editable, meaning
from workbench.suite.cases import folded_field_names
from workbench.suite.includes import Expansion
from workbench.suite.key_types import PROMPT_SUFFIXES, is_file_name
from workbench.suite.relocation import Relocation
from workbench.suite.suite import Suite
from workbench.suite.template_edits import TemplateWriter, as_content, changed_on_disk
from workbench.suite.variants import VariantDraft, list_entry, variant_entries
from workbench.util.values import Json, natural_order

_PROMPTS = "prompts"  # the folder for new files, unless the variants are a folder


class _SavedEntry(NamedTuple):
    """An entry of `variants` as it was typed, and as a mapping of keys."""

    typed: Any
    keys: Json


class Listing:
    """The entries of a suite's `variants`, each as a mapping of keys that may be changed.

    `write_back` puts them into `root`, the suite's keys, in the form in which they were typed.
    """

    def __init__(self, suite: Suite, root: Any, templates: TemplateWriter | None = None) -> None:
        self.suite = suite
        self.root = root
        self.templates = templates or TemplateWriter(suite)
        self.files: dict[Path, str] = {}  # the new text of prompt files
        self.moves: dict[Path, Path | None] = {}  # where files go after that; None deletes one
        self._fields = folded_field_names(suite.cases)
        typed = root["variants"]
        self.versions_folder: str | None = typed if isinstance(typed, str) else None
        self.saved: dict[str, _SavedEntry] = {}
        for index, entry in enumerate(variant_entries(typed, Place(), suite.folder)):
            item = typed[index] if isinstance(typed, list) else entry.raw
            self.saved[entry.name] = _SavedEntry(item, self._as_keys(entry.raw))
        self.entries = {name: editable(entry.keys) for name, entry in self.saved.items()}
        self._saved_names = {name: name for name in self.saved}  # by present name

    @property
    def first_name(self) -> str:
        """The entry that comes first when the suite is read again."""
        if isinstance(self.root["variants"], str):
            return min(self.entries, key=natural_order)
        return next(iter(self.entries))

    @property
    def new_files_folder(self) -> Path:
        return self.suite.folder / (self.versions_folder or _PROMPTS)

    def role_of(self, prompt: str) -> str:
        """Give the role in which a prompt that is written without one is sent."""
        bare = PromptVariant("", syntax=self.suite.template)
        placed = VariantDraft(bare, prompt).placed(self._fields)
        return "system" if placed.user is None else "user"

    def rename(self, names: Mapping[str, str]) -> None:
        self._saved_names = {names.get(name, name): name for name in self.entries}
        self.entries = {names.get(name, name): keys for name, keys in self.entries.items()}

    def prompt_files(self) -> list[Path]:
        """List the files that the entries name, each as often as it is named."""
        names = [name for keys in self.entries.values() for name in _files_named(keys)]
        return [(self.suite.folder / name).resolve() for name in names]

    def new_file(self, stem: str, text: str) -> str:
        """Plan a prompt file under a name that is free, and give its path from the suite."""
        folder = self.versions_folder or _PROMPTS
        name = Path(folder, f"{stem}.txt")
        number = 1
        while self.suite.folder / name in self.files or (self.suite.folder / name).exists():
            number += 1
            name = Path(folder, f"{stem}-{number}.txt")
        self.files[self.suite.folder / name] = text + "\n"
        return name.as_posix()

    def new_message(self, turn: Message, sources: Sequence[Expansion]) -> Json:
        """Give a turn as an item of `messages`, with the includes of a source that still fit."""
        content = self.templates.copied(sources, turn.content, self.suite.folder)
        return turn.role_and_content() | {"content": content}

    def templates_of(self, name: str) -> list[Expansion]:
        """Expand each template of a saved entry."""
        return [self.templates.read(typed) for typed in _templates_in(self.saved[name].keys)]

    def overwrite(self, name: str, *, old: str, new: str, stem: str) -> str:
        """Plan a file's new text, and give its path. One that others read too stays as it is."""
        path = self.suite.folder / name
        on_disk = self.templates.read({"file": name})
        if on_disk.text != old:
            raise changed_on_disk(path)
        typed = self.templates.edited(on_disk, new)
        if typed == on_disk.typed:  # only its fragments change
            return name
        if self.prompt_files().count(path.resolve()) > 1:
            move = Relocation(path.resolve().parent, self.new_files_folder, self.suite.template)
            return self.new_file(stem, move.template(typed))
        self.files[path] = as_content(path, typed)
        return name

    def write_back(self) -> None:
        entries = self.entries
        if self.versions_folder and all(list(keys) == ["file"] for keys in entries.values()):
            self._name_files_after_entries()
        elif isinstance(self.root["variants"], list):
            self.root["variants"] = [self._item(name, index) for index, name in enumerate(entries)]
        else:  # also for a folder, which cannot hold more than one prompt per version
            self.root["variants"] = {name: self._as_typed(name) for name in entries}

    def _as_keys(self, raw: Any) -> Json:
        if self.versions_folder:
            return {"file": Path(os.path.relpath(raw["file"], self.suite.folder)).as_posix()}
        if not isinstance(raw, str):
            return dict(raw or {})
        if is_file_name(raw):
            return {"file": raw}
        return {self.role_of(self.templates.read(raw).text): raw}

    def _as_typed(self, name: str) -> Any:
        """Give an entry in the short form that it had, if that still says the same."""
        keys = self.entries[name]
        saved = self.saved.get(self._saved_names.get(name, ""))
        if saved is None or isinstance(saved.typed, Mapping):
            return keys
        if meaning(keys) == meaning(saved.keys):
            return saved.typed
        if len(keys) != 1 or not isinstance(saved.typed, str):
            return keys
        [(key, text)] = keys.items()
        is_prompt = isinstance(text, str) and not text.lower().endswith(PROMPT_SUFFIXES)
        if is_prompt and key == self.role_of(self.templates.read(text).text):
            return text
        return keys

    def _item(self, name: str, index: int) -> Any:
        """Give an entry as an item of a list. It says its name, unless it never needed to."""
        saved = self.saved.get(self._saved_names.get(name, ""))
        if saved and not (isinstance(saved.typed, Mapping) and "name" in saved.typed):
            item = self._as_typed(name)
            if list_entry(item, index, Place()).name == name:
                return item
        return {"name": name, **self.entries[name]}

    def _name_files_after_entries(self) -> None:
        """In a folder of versions, rename or delete each file whose entry was."""
        folder = self.suite.folder
        self.moves = {folder / entry.keys["file"]: None for entry in self.saved.values()}
        for name, keys in self.entries.items():
            path = folder / keys["file"]
            if path.stem == name:
                self.moves.pop(path, None)
            else:
                self.moves[path] = path.with_name(name + path.suffix)


def _templates_in(keys: Json) -> list[object]:
    """List an entry's texts, each as it was typed or as `{file: PATH}`."""
    texts = [keys.get("system"), keys.get("user")]
    if keys.get("file"):
        texts.append({"file": keys["file"]})
    for item in keys.get("messages") or ():
        texts.extend(text for key, text in item.items() if key != "role")
    return [text for text in texts if text]


def _files_named(keys: Json) -> Iterator[str]:
    for text in _templates_in(keys):
        if isinstance(text, Mapping) and text.get("file"):
            yield text["file"]
