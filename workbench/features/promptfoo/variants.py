"""promptfoo's prompts, on each of its providers, as variants."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from workbench.core.errors import InputError, Place
from workbench.features.promptfoo.apps import WRAPPER, WRAPPER_FILE
from workbench.features.promptfoo.assertions import placeholder
from workbench.features.promptfoo.config import Config, Lost, each, mapping
from workbench.features.promptfoo.providers import (
    ECHO,
    ImportedProvider,
    read_params,
    read_providers,
    with_defaults,
)
from workbench.files.text import read_text
from workbench.files.yaml_tree import parse_yaml
from workbench.templating import nunjucks
from workbench.util.values import Json, shorten, to_json

_FILE = re.compile(
    r"file://.*|\w+://\S+|exec:.*|\S+\.(txt|md|j2|jsonl?|ya?ml|csv|py|[cm]?[jt]s)(:\w+)?|[^\s{]*/\*\S*"
)
_ECHO = '''import json


def echo(messages):
    """Gives the prompt back, as promptfoo's echo provider does."""
    if len(messages) == 1:
        return messages[0]["content"]
    return json.dumps(messages, ensure_ascii=False, separators=(",", ":"))
'''


class ImportedPrompt(NamedTuple):
    label: str  # what a provider's `prompts` picks it by
    name: str
    text: str
    place: Place
    params: Json


def read_variants(config: Config, cases: list[Json], wrapped: bool) -> tuple[Json, dict[str, str]]:
    """The variants, and their files. With `wrapped`, cases have a prefix and a suffix."""
    root, top = config.root, config.place
    if all("provider_output" in case for case in cases):
        return {"recorded": {"recorded": "provider_output"}}, {}
    key = "providers" if "providers" in root else "targets"
    targets = list(read_providers(config, root.get(key), top.at(root, key)))
    prompts = []
    for prompt in _prompts(config, root.get("prompts", "{{prompt}}"), top.at(root, "prompts")):
        try:
            prompts.append((prompt, _turns(prompt.text, wrapped, config.attached)))
        except (Lost, InputError) as why:
            config.lose(shorten(prompt.label, 40), prompt.place, why)
    variants: Json = {}
    for target in targets or [ImportedProvider("", "local", {}, None)]:
        for number, (prompt, turns) in enumerate(prompts, 1):
            picks = [prompt.label] if target.prompts is None else map(str, target.prompts)
            if any(prompt.label == pick or prompt.label.startswith(f"{pick}:") for pick in picks):
                name = prompt.name or f"prompt-{number}"
                name = f"{name} @ {target.label}" if len(targets) > 1 else name
                while name in variants:
                    name += "+"
                params = with_defaults(target, prompt.params) if targets else {}
                variants[name] = {
                    **(target.app or {"model": target.model}),
                    **({"params": params} if params else {}),
                    **turns,
                }
    if not targets or not variants:
        missing = "prompt" if targets else "provider"
        loss = config.lose(
            f"every {missing}", top, "none could be carried over, so a stand-in was written"
        )
        for case in cases:
            case["graders"].insert(0, placeholder(loss))
        variants = variants or {"stand-in": {"model": "local", "user": "{{ prompt }}"}}
    files = {"echo.py": _ECHO} if any(t.model == ECHO for t in targets) else {}
    wraps = any(target.app and "config" in target.app for target in targets)
    return variants, files | ({WRAPPER_FILE: WRAPPER} if wraps else {})


def _prompts(config: Config, raw: object, place: Place) -> Iterator[ImportedPrompt]:
    if isinstance(raw, dict):
        raw = [raw] if {"id", "raw"} & set(raw) else [{"id": k, "label": v} for k, v in raw.items()]
    for entry, where in each(raw, place):
        entry = {"raw": entry} if isinstance(entry, str) else mapping(entry, where)
        source, label = (
            str(entry.get("raw") or entry.get("id") or ""),
            str(entry.get("label") or ""),
        )
        params = read_params(config, mapping(entry.get("config"), where), where)
        if not _FILE.fullmatch(source):
            yield ImportedPrompt(label or source, label, source, where, params)
            continue
        try:
            for path in config.paths(source, where):
                texts = _file_prompts(config, path, where)
                for number, (own, text) in enumerate(texts, 1):
                    suffix = f"-{number}" if len(texts) > 1 else ""
                    name = own or (label or path.stem) + suffix
                    yield ImportedPrompt(
                        own or f"{label or source.removeprefix('file://')}: {text}",
                        name,
                        text,
                        where,
                        params,
                    )
        except Lost as why:
            config.lose(source, where, why)


def _file_prompts(config: Config, path: Path, place: Place) -> list[tuple[str, str]]:
    """Each prompt in a file, with its label if it has one."""
    kind, text = path.suffix.lower(), read_text(path, place)
    texts = [text]
    if kind == ".txt":
        texts = [part.strip() for part in re.split(r"(?m)^\s*---\s*$", text)]
    elif kind == ".jsonl":
        texts = text.split("\n")
    elif kind in (".yaml", ".yml"):
        texts = [nunjucks.dump(config.data(path, place))]
    elif kind == ".csv":
        header, *rows = [*filter(None, csv.reader(io.StringIO(text)))] or [[]]
        if "prompt" in header:
            return [
                (r.get("label", ""), r["prompt"])
                for r in (dict(zip(header, row, strict=False)) for row in rows)
            ]
        texts = [",".join(row) for row in (header, *rows)]
    return [("", text) for text in texts if text.strip()]


def _turns(text: str, wrapped: bool, media: Collection[str]) -> Json:
    data = None
    with suppress(ValueError):
        data = json.loads(text)
    if text.lstrip().startswith("- role:"):
        data = parse_yaml(text, Place())
    if isinstance(data, list) and data and all(isinstance(t, dict) and "role" in t for t in data):
        roles = [turn["role"] for turn in data]
        attach = _take_files(data[-1], media)
        if any(
            set(turn) != {"role", "content"} or not isinstance(turn["content"], str)
            for turn in data
        ):
            raise Lost("a turn holds more than text")
        if wrapped or roles[-1] != "user" or not set(roles) <= {"system", "user", "assistant"}:
            raise Lost("a chat must end with a user turn, and have no prefix, suffix or tool turn")
        for turn in data:
            _check_text(turn["content"], media)
        return {"messages": [dict(turn) for turn in data]} | ({"attach": attach} if attach else {})
    if isinstance(data, dict | list):  # promptfoo fills in JSON string by string
        text = re.sub(r"\{\{(.+?)\}\}", r"{{ (\1) | in_json }}", text)
    elif re.match(r'\s*\[.*"role"', text, re.DOTALL):
        raise Lost("the template builds its own list of turns")
    _check_text(text, media)
    return {"user": f"{{{{ prompt_prefix }}}}{text}{{{{ prompt_suffix }}}}" if wrapped else text}


def _take_files(turn: Json, media: Collection[str]) -> list[str]:
    """Make a turn's parts one text, and return the vars that its other parts send."""
    if not isinstance(parts := turn.get("content"), list):
        return []
    texts, names = [], []
    for part in parts:
        if isinstance(part, dict) and isinstance(part.get("text"), str):
            texts.append(part["text"])
        elif isinstance(part, dict) and (
            found := re.findall(r"\{\{\s*(\w+)\s*\}\}", to_json(part))
        ):
            is_url = "url" in to_json(part) and "base64" not in to_json(part)
            names += [name for name in found if name in media] or found[:1] * is_url
            if not names:
                raise Lost("an image is not a file or a URL in a var")
        else:
            raise Lost("a turn holds more than text and files in vars")
    turn["content"] = "\n".join(texts)
    return names


def _check_text(text: str, media: Collection[str]) -> None:
    if used := nunjucks.names(text).intersection(media):
        raise Lost(f"it puts the file in {min(used)} into text; use `attach` for that")
