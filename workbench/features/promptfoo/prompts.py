"""promptfoo's prompts: where their texts come from, and the keys of a variant that send each."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from workbench.core.errors import Place
from workbench.features.promptfoo.config import Config, Lost, mapping, placed_items
from workbench.features.promptfoo.providers import (
    read_params,
)
from workbench.files.text import read_text
from workbench.files.yaml_tree import parse_yaml
from workbench.templating import nunjucks
from workbench.util.values import Json, to_json

# A prompt that is no text but a reference: a URL, a command, a file's name, or a glob.
_REFERENCE = re.compile(
    r"file://.*|\w+://\S+|exec:.*|\S+\.(txt|md|j2|jsonl?|ya?ml|csv|py|[cm]?[jt]s)(:\w+)?|[^\s{]*/\*\S*"
)
_SEPARATOR = re.compile(r"(?m)^\s*---\s*$")  # the line between two prompts in a text file
_VAR = re.compile(r"\{\{\s*(\w+)\s*\}\}")


class ImportedPrompt(NamedTuple):
    """One of the config's prompts, with its text read."""

    label: str  # what a provider's `prompts` picks it by
    name: str  # for its variants; it may be empty
    text: str
    place: Place
    params: Json


def read_prompts(config: Config, raw: object, place: Place) -> Iterator[ImportedPrompt]:
    """Yield the prompts that are written here, and those in the files that are named here."""
    if isinstance(raw, dict):
        if "id" in raw or "raw" in raw:
            raw = [raw]
        else:
            raw = [{"id": source, "label": label} for source, label in raw.items()]
    for entry, entry_place in placed_items(raw, place):
        keys = {"raw": entry} if isinstance(entry, str) else mapping(entry, entry_place)
        source = str(keys.get("raw") or keys.get("id") or "")
        label = str(keys.get("label") or "")
        params = read_params(config, mapping(keys.get("config"), entry_place), entry_place)
        prompt = ImportedPrompt(
            label=label or source, name=label, text=source, place=entry_place, params=params
        )
        if not _REFERENCE.fullmatch(source):
            yield prompt
            continue
        try:
            for path in config.paths(source, entry_place):
                yield from _prompts_in_file(config, path, reference=prompt)
        except Lost as why:
            config.lose(source, entry_place, why)


def _prompts_in_file(
    config: Config, path: Path, reference: ImportedPrompt
) -> Iterator[ImportedPrompt]:
    """Yield a file's prompts. `reference` is the config's entry, whose text names the file."""
    texts = _labelled_texts(config, path, reference.place)
    label_prefix = reference.name or reference.text.removeprefix("file://")
    for number, (label, text) in enumerate(texts, 1):
        name = reference.name or path.stem
        if len(texts) > 1:
            name += f"-{number}"
        yield reference._replace(
            label=label or f"{label_prefix}: {text}", name=label or name, text=text
        )


def _labelled_texts(config: Config, path: Path, place: Place) -> list[tuple[str, str]]:
    """Give the label and the text of each prompt in a file. Only a CSV file has labels."""
    suffix = path.suffix.lower()
    content = read_text(path, place)
    if suffix == ".txt":
        texts = [part.strip() for part in _SEPARATOR.split(content)]
    elif suffix == ".jsonl":
        texts = content.split("\n")
    elif suffix in (".yaml", ".yml"):
        texts = [nunjucks.dump(config.data(path, place))]
    elif suffix == ".csv":
        rows = [row for row in csv.reader(io.StringIO(content)) if row]
        if rows and "prompt" in rows[0]:
            records = [dict(zip(rows[0], row, strict=False)) for row in rows[1:]]
            return [(record.get("label", ""), record["prompt"]) for record in records]
        texts = [",".join(row) for row in rows]
    else:
        texts = [content]
    return [("", text) for text in texts if text.strip()]


def prompt_keys(text: str, *, has_affixes: bool, file_vars: Collection[str]) -> Json:
    """Give the keys of a variant that sends this prompt, or raise Lost.

    With `has_affixes`, cases have a prefix or a suffix. `file_vars` hold images or PDFs.
    """
    data = None
    with suppress(ValueError):
        data = json.loads(text)
    if text.lstrip().startswith("- role:"):
        data = parse_yaml(text, Place())
    if isinstance(data, list) and data and all(map(_is_turn, data)):
        return _chat_keys(data, has_affixes, file_vars)
    if isinstance(data, dict | list):  # promptfoo fills in JSON string by string
        text = re.sub(r"\{\{(.+?)\}\}", r"{{ (\1) | in_json }}", text)
    elif re.match(r'\s*\[.*"role"', text, re.DOTALL):
        raise Lost("the template builds its own list of turns")
    _refuse_files_in_text(text, file_vars)
    if has_affixes:
        text = "{{ prompt_prefix }}" + text + "{{ prompt_suffix }}"
    return {"user": text}


def _is_turn(item: object) -> bool:
    return isinstance(item, dict) and "role" in item


def _chat_keys(turns: list[Json], has_affixes: bool, file_vars: Collection[str]) -> Json:
    attach = _take_out_files(turns[-1], file_vars)
    for turn in turns:
        if set(turn) != {"role", "content"} or not isinstance(turn["content"], str):
            raise Lost("a turn holds more than text")
    roles = [turn["role"] for turn in turns]
    if has_affixes or roles[-1] != "user" or not set(roles) <= {"system", "user", "assistant"}:
        raise Lost("a chat must end with a user turn, and have no prefix, suffix or tool turn")
    for turn in turns:
        _refuse_files_in_text(turn["content"], file_vars)
    keys: Json = {"messages": [dict(turn) for turn in turns]}
    if attach:
        keys["attach"] = attach
    return keys


def _take_out_files(turn: Json, file_vars: Collection[str]) -> list[str]:
    """Make a turn's parts one text, and return the vars that its other parts send."""
    parts = turn.get("content")
    if not isinstance(parts, list):
        return []
    texts = []
    attach = []
    for part in parts:
        if isinstance(part, dict) and isinstance(part.get("text"), str):
            texts.append(part["text"])
            continue
        attach += _vars_sent_by(part, file_vars)
        if not attach:
            raise Lost("an image is not a file or a URL in a var")
    turn["content"] = "\n".join(texts)
    return attach


def _vars_sent_by(part: object, file_vars: Collection[str]) -> list[str]:
    """Give the vars that hold the files, or else the URL, that a part of a turn sends."""
    written = to_json(part)
    names = _VAR.findall(written)
    if not isinstance(part, dict) or not names:
        raise Lost("a turn holds more than text and files in vars")
    files = [name for name in names if name in file_vars]
    if not files and "url" in written and "base64" not in written:
        return names[:1]
    return files


def _refuse_files_in_text(text: str, file_vars: Collection[str]) -> None:
    if used := nunjucks.names(text).intersection(file_vars):
        raise Lost(f"it puts the file in {min(used)} into text; use `attach` for that")
