"""promptfoo's assertions as graders that give the same verdicts and scores."""

import ast
import os
import re
import textwrap
from pathlib import Path
from typing import Any

from workbench.core.case import Case
from workbench.core.errors import InputError, Place
from workbench.features.promptfoo.config import DATA_SUFFIXES, Config, Loss, Lost, each, mapping
from workbench.features.promptfoo.providers import ECHO, read_provider
from workbench.files.text import read_text
from workbench.files.yaml_tree import parse_yaml
from workbench.graders import build_grader
from workbench.suite.models import grader_context
from workbench.templating import nunjucks
from workbench.usercode.loader import FunctionLoader
from workbench.usercode.patterns import compile_pattern
from workbench.util.values import Json

Spec = Json

ALWAYS = {"type": "length", "min": 0, "name": "no assertions"}
_KEYS = {"type", "value", "threshold", "weight", "metric", "provider", "config", "assert"}
_JUDGED = {
    "llm-rubric": None,
    "model-graded-closedqa": None,
    "factuality": "The output does not contradict the reference. It may say less or more.",
}
_NEVER_NEGATED = {"levenshtein", "latency", "cost", "python", *_JUDGED}
_CONTAINS = re.compile(r"(i?)contains(?:-(any|all))?")


def placeholder(loss: Loss) -> Spec:
    return {"type": "unsupported", "value": f"{loss.name} was not imported ({loss.reason})"}


class Assertions:
    """`code` collects the inline Python, and `default_judge` is set if one is needed."""

    def __init__(self, config: Config, out: Path) -> None:
        self._config, self._out = config, out
        self._bodies: dict[str, str] = {}
        self.code: list[str] = []
        self.default_judge: str | None = None

    def read(self, raw: object, place: Place, values: Spec, options: Spec) -> list[Spec]:
        graders = []
        for entry, where in each(raw, place):
            if isinstance(entry, str) and entry.endswith(DATA_SUFFIXES):
                for path in self._config.paths(entry, where):
                    graders += self.read(
                        self._config.data(path, where), Place(str(path)), values, options
                    )
                continue
            entry = mapping(entry, where)
            try:
                grader = self._grader(entry, where, values, options)
            except (Lost, InputError) as why:
                grader = placeholder(self._config.lose(entry.get("type", "assertion"), where, why))
            weight = entry.get("weight", 1)
            if not isinstance(weight, int | float) or weight < 0:
                raise where.error("`weight` must be a number, 0 or more.")
            extras = {
                "name": str(entry.get("metric") or "") or None,
                "weight": None if weight == 1 else weight,
            }
            graders.append({k: v for k, v in (grader | extras).items() if v is not None})
        return graders

    def _grader(self, entry: Spec, place: Place, values: Spec, options: Spec) -> Spec:
        if unknown := sorted(entry.keys() - _KEYS):
            raise Lost(f"its `{unknown[0]}` has no counterpart")
        named, limit = str(entry.get("type")), entry.get("threshold")
        kind = named.removeprefix("not-").replace("model-graded-factuality", "factuality")
        negate = named.startswith("not-")
        if negate and kind in _NEVER_NEGATED:
            self._config.warn(
                named, place, "promptfoo ignores `not-` on this type, and so does the suite"
            )
            negate = False
        if kind == "assert-set":
            members = self.read(entry.get("assert"), place.at(entry, "assert"), values, options)
            if all(member.get("weight") == 0 for member in members):
                members.append(ALWAYS)
            if not (isinstance(limit or 0, int | float) and 0 <= (limit or 0) <= 1):
                raise Lost("its threshold is not from 0 to 1")
            return {"type": "group", "threshold": limit or None, "graders": members}
        if kind == "python":
            return self._python(entry, values)
        value = self._value(entry.get("value"), place, values) if kind != "javascript" else None
        grader = _by_rule(kind, value, limit, negate) or self._by_model(
            kind, value, entry, place, options
        )
        grader = {
            key: _literal(item) if key in ("value", "criteria", "reference") else item
            for key, item in grader.items()
            if item is not None
        }
        if negate and grader["type"] != "group":
            grader["negate"] = not grader.get("negate")
        trial = grader | (
            {"model": grader.get("model", "local")} if grader["type"] == "judge" else {}
        )
        context = grader_context(FunctionLoader(Path()), "nunjucks", None)
        build_grader(trial, Place(), context).bind(Case("", {}))
        return grader

    def _value(self, value: object, place: Place, values: Spec) -> Any:
        if isinstance(value, list):
            return [self._value(item, place, values) for item in value]
        if not isinstance(value, str):
            return value
        if not value.startswith(("file://", "package:")):
            return nunjucks.render(value, values)
        path = self._config.paths(value, place)[0]
        return (
            self._config.data(path, place)
            if path.suffix in DATA_SUFFIXES
            else read_text(path, place).strip()
        )

    def _by_model(self, kind: str, value: object, entry: Spec, place: Place, options: Spec) -> Spec:
        if kind != "similar" and kind not in _JUDGED:
            raise Lost(
                "it is JavaScript" if kind == "javascript" else "this type has no counterpart"
            )
        provider, role = (
            entry.get("provider") or options.get("provider"),
            "embedding" if kind == "similar" else "text",
        )
        if isinstance(provider, dict) and {"text", "embedding"} & set(provider):
            provider = provider.get(role)
        elif kind == "similar" and "embedding" not in str(provider):
            provider = None
        model = None
        if provider is not None:
            target = read_provider(self._config, provider, place)
            if target.model == ECHO:
                raise Lost("echo cannot judge")
            keys = target.model if isinstance(target.model, dict) else {"id": target.model}
            model = keys | {"params": target.params} if target.params else target.model
        limit = entry.get("threshold")
        if kind == "similar":
            model = model or "openai:text-embedding-3-large"
            return {
                "type": "similarity",
                "value": value,
                "method": "embedding",
                "model": model,
                "threshold": 0.75 if limit is None else limit,
            }
        if custom := {"rubricPrompt", "factuality"} & set(options):
            raise Lost(f"`{min(custom)}` changes how the judge answers")
        self.default_judge = self.default_judge or (None if model else "openai-chat:gpt-4.1")
        text = value if isinstance(value, str) else nunjucks.dump(value) if value else ""
        judged = {"criteria": _JUDGED[kind] or text, "reference": text if _JUDGED[kind] else ""}
        return {
            "type": "judge",
            **judged,
            "model": model,
            "threshold": limit if kind == "llm-rubric" else None,
        }

    def _python(self, entry: Spec, values: Spec) -> Spec:
        source = str(entry.get("value") or "")
        if source.startswith("file://"):
            name, _, function = source.removeprefix("file://").partition(":")
            code = read_text(self._config.folder / name, Place())
            path = Path(os.path.relpath(self._config.folder / name, self._out)).as_posix()
            reference = f"{path}:{function or 'get_assert'}"
        else:
            code = nunjucks.render(source, values)
            body = textwrap.indent(code if "\n" in code else f"return {code}", "    ").rstrip()
            code = f"def check_{len(self._bodies) + 1}(output, context):\n{body}\n"
        try:
            ast.parse(code)
        except (SyntaxError, ValueError) as error:
            raise Lost(f"it is not valid Python: {error}") from None
        if re.search(r"""context(\[|\.get\()\s*['"](prompt|provider\w*|logProbs)['"]""", code):
            raise Lost("its context would have only vars, test and config")
        if not source.startswith("file://"):
            if body not in self._bodies:
                self._bodies[body] = f"checks.py:check_{len(self._bodies) + 1}"
                self.code.append(code)
            reference = self._bodies[body]
        return {
            "type": "promptfoo_python",
            "value": reference,
            "threshold": entry.get("threshold"),
            "config": entry.get("config"),
        }


def _by_rule(kind: str, value: object, limit: object, negate: bool) -> Spec | None:
    text = nunjucks.printed(value)
    if kind == "equals" and isinstance(value, dict | list):
        equal = {"type": "json_equals", "value": value, "strict": True}
        unequal = [{"type": "json_valid", "strict": True}, _literal(equal) | {"negate": True}]
        return {"type": "group", "graders": unequal, "binary": True} if negate else equal
    if kind == "equals":
        return {"type": "exact", "value": text, "trim": False}
    if found := _CONTAINS.fullmatch(kind):
        items = (
            [*map(nunjucks.printed, value)]
            if isinstance(value, list)
            else [t.strip() for t in text.split(",")]
        )
        mode = {"any": {"any": True}, "all": {"binary": True}}.get(found[2], {})
        return {
            "type": "contains",
            "value": items if mode else text,
            "ignore_case": bool(found[1]),
            **mode,
        }
    if kind in ("starts-with", "regex"):
        pattern = rf"\A{re.escape(text)}" if kind == "starts-with" else _javascript_pattern(text)
        try:
            compile_pattern(pattern)
        except InputError:  # in promptfoo this fails, negated or not
            return {"type": "length", "min": 0, "negate": not negate}
        return {"type": "regex", "value": pattern}
    if kind in ("is-json", "contains-json"):
        schema = parse_yaml(value, Place()) if isinstance(value, str) else value
        where = "strict" if kind == "is-json" else "anywhere"
        return {
            "type": "json_schema" if schema else "json_valid",
            "value": schema or None,
            where: True,
            "lenient": where == "anywhere" or None,
        }
    if kind == "levenshtein":
        most = 5 if limit is None else limit
        return {"type": "similarity", "value": text, "max_distance": most, "trim": False}
    if kind == "rouge-n":
        return {
            "type": "similarity",
            "value": text,
            "method": "overlap",
            "threshold": 0.75 if limit is None else limit,
        }
    return {"type": kind, "max": limit} if kind in ("latency", "cost") else None


def _javascript_pattern(pattern: str) -> str:
    r"""In JavaScript, `$` is the very end, and `\w`, `\d` and `\b` know only ASCII.

    >>> _javascript_pattern(r"[$]\$\d$")
    '(?a)[$]\\$\\d\\Z'
    """
    changes = {"$": r"\Z", "[^]": r"[\s\S]"}
    pattern = re.sub(
        r"\\.|\[\^\]|\[(?:\\.|[^\]\\])*\]|\$", lambda m: changes.get(m[0], m[0]), pattern
    )
    return f"(?a){pattern}" if re.search(r"\\[wdbWDB]", pattern) else pattern


def _literal(value: object) -> Any:
    """A value that is filled in already, written so that it is not filled in again."""
    if isinstance(value, dict):
        return {key: _literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_literal(item) for item in value]
    return re.sub(r"\{[{%#]", r"{{ '\g<0>' }}", value) if isinstance(value, str) else value
