"""promptfoo's assertions as graders that give the same verdicts and scores."""

import ast
import re
import textwrap
from pathlib import Path
from typing import Any, NamedTuple

from workbench.core.case import Case
from workbench.core.errors import InputError, Place
from workbench.features.promptfoo.config import (
    DATA_SUFFIXES,
    Config,
    Loss,
    Lost,
    mapping,
    placed_items,
)
from workbench.features.promptfoo.providers import ECHO, read_provider
from workbench.features.promptfoo.rule_assertions import escaped, rule_grader
from workbench.files.text import read_text
from workbench.graders import build_grader
from workbench.suite.models import grader_context
from workbench.templating import nunjucks
from workbench.usercode.loader import FunctionLoader
from workbench.util.values import Json

ALWAYS_PASSES = {"type": "length", "min": 0, "name": "no assertions"}
_KEYS = {"type", "value", "threshold", "weight", "metric", "provider", "config", "assert"}
_JUDGED = {"llm-rubric", "model-graded-closedqa", "factuality"}
_FACTUALITY_CRITERIA = "The output does not contradict the reference. It may say less or more."
_NEVER_NEGATED = {"levenshtein", "latency", "cost", "python", *_JUDGED}
_TEMPLATED_KEYS = ("value", "criteria", "reference")  # of a grader
# Python that reads a part of promptfoo's `context` which a suite does not supply.
_READS_OTHER_CONTEXT = re.compile(
    r"""context(\[|\.get\()\s*['"](prompt|provider\w*|logProbs)['"]"""
)


class AssertionScope(NamedTuple):
    """What an assertion takes from the test that it belongs to."""

    vars: Json
    options: Json


def placeholder(loss: Loss) -> Json:
    """Give a grader that stands for a lost part, so that its case cannot pass."""
    return {"type": "unsupported", "value": f"{loss.name} was not imported ({loss.reason})"}


def ensure_a_verdict(graders: list[Json]) -> None:
    """Add a grader that always passes if none has a weight, since promptfoo passes such a test."""
    if all(grader.get("weight") == 0 for grader in graders):
        graders.append(ALWAYS_PASSES)


class Assertions:
    """Turns a config's assertions into graders, and collects what the suite needs for them."""

    def __init__(self, config: Config) -> None:
        self.code: list[str] = []  # a function for each inline Python assertion
        self.default_judge: str | None = None  # set once an assertion needs one
        self._config = config
        self._reference_by_body: dict[str, str] = {}

    def read(self, raw: object, place: Place, scope: AssertionScope) -> list[Json]:
        """Give the graders for the value of an `assert` key."""
        graders = []
        for entry, entry_place in placed_items(raw, place):
            if isinstance(entry, str) and entry.endswith(DATA_SUFFIXES):
                for path in self._config.paths(entry, entry_place):
                    in_file = self._config.data(path, entry_place)
                    graders += self.read(in_file, Place(str(path)), scope)
            else:
                assertion = mapping(entry, entry_place)
                graders.append(self._weighted_grader(assertion, entry_place, scope))
        return graders

    def _weighted_grader(self, assertion: Json, place: Place, scope: AssertionScope) -> Json:
        """Give an assertion's grader, or a placeholder, with the assertion's name and weight."""
        try:
            grader = self._grader(assertion, place, scope)
        except (Lost, InputError) as why:
            grader = placeholder(self._config.lose(assertion.get("type", "assertion"), place, why))
        weight = assertion.get("weight", 1)
        if not isinstance(weight, int | float) or weight < 0:
            raise place.error("`weight` must be a number, 0 or more.")
        grader = _without_none(grader)
        if assertion.get("metric"):
            grader["name"] = str(assertion["metric"])
        if weight != 1:
            grader["weight"] = weight
        return grader

    def _grader(self, assertion: Json, place: Place, scope: AssertionScope) -> Json:
        if unknown := assertion.keys() - _KEYS:
            raise Lost(f"its `{min(unknown)}` has no counterpart")
        written_type = str(assertion.get("type"))
        kind = written_type.removeprefix("not-").replace("model-graded-factuality", "factuality")
        negate = written_type.startswith("not-")
        if negate and kind in _NEVER_NEGATED:
            self._config.warn(
                written_type, place, "promptfoo ignores `not-` on this type, and so does the suite"
            )
            negate = False
        if kind == "assert-set":
            return self._group(assertion, place, scope)
        if kind == "python":
            return self._python(assertion, scope)
        if kind == "javascript":
            raise Lost("it is JavaScript")

        value = self._filled_value(assertion.get("value"), place, scope)
        grader: Json | None
        if kind == "similar":
            grader = self._similarity(value, assertion, place=place, scope=scope)
        elif kind in _JUDGED:
            grader = self._judge(kind, value, assertion, place=place, scope=scope)
        else:
            grader = rule_grader(kind, value, threshold=assertion.get("threshold"), negate=negate)
        if grader is None:
            raise Lost("this type has no counterpart")
        grader = _without_none(grader)
        for key in _TEMPLATED_KEYS:
            if key in grader:
                grader[key] = escaped(grader[key])
        if negate and grader["type"] != "group":
            grader["negate"] = not grader.get("negate")
        _check_it_builds(grader)
        return grader

    def _group(self, assertion: Json, place: Place, scope: AssertionScope) -> Json:
        members = self.read(assertion.get("assert"), place.at(assertion, "assert"), scope)
        ensure_a_verdict(members)
        threshold = assertion.get("threshold") or 0
        if not (isinstance(threshold, int | float) and 0 <= threshold <= 1):
            raise Lost("its threshold is not from 0 to 1")
        return {"type": "group", "threshold": threshold or None, "graders": members}

    def _filled_value(self, value: object, place: Place, scope: AssertionScope) -> Any:
        """Give an assertion's value, with its vars filled in or its file read."""
        if isinstance(value, list):
            return [self._filled_value(item, place, scope) for item in value]
        if not isinstance(value, str):
            return value
        if not value.startswith(("file://", "package:")):
            return nunjucks.render(value, scope.vars)
        path = self._config.paths(value, place)[0]
        if path.suffix in DATA_SUFFIXES:
            return self._config.data(path, place)
        return read_text(path, place).strip()

    def _similarity(
        self, value: object, assertion: Json, *, place: Place, scope: AssertionScope
    ) -> Json:
        model = self._model(_provider_for("embedding", assertion, scope), place)
        threshold = assertion.get("threshold")
        if threshold is None:
            threshold = 0.75
        return {
            "type": "similarity",
            "value": value,
            "method": "embedding",
            "model": model or "openai:text-embedding-3-large",
            "threshold": threshold,
        }

    def _judge(
        self, kind: str, value: object, assertion: Json, *, place: Place, scope: AssertionScope
    ) -> Json:
        model = self._model(_provider_for("text", assertion, scope), place)
        if custom := {"rubricPrompt", "factuality"} & set(scope.options):
            raise Lost(f"`{min(custom)}` changes how the judge answers")
        if not model:
            self.default_judge = "openai-chat:gpt-4.1"
        text = value or ""
        if not isinstance(text, str):
            text = nunjucks.dump(text)
        grader = {"type": "judge", "criteria": text, "reference": "", "model": model}
        if kind == "factuality":
            grader |= {"criteria": _FACTUALITY_CRITERIA, "reference": text}
        if kind == "llm-rubric":
            grader["threshold"] = assertion.get("threshold")
        return grader

    def _model(self, provider: object, place: Place) -> Any:
        """Give a grader's `model` for a provider, or None if there is no provider."""
        if provider is None:
            return None
        imported = read_provider(self._config, provider, place)
        if imported.model == ECHO:
            raise Lost("echo cannot judge")
        if not imported.params:
            return imported.model
        if isinstance(imported.model, dict):
            return imported.model | {"params": imported.params}
        return {"id": imported.model, "params": imported.params}

    def _python(self, assertion: Json, scope: AssertionScope) -> Json:
        source = str(assertion.get("value") or "")
        if source.startswith("file://"):
            reference = self._function_in_file(source.removeprefix("file://"))
        else:
            reference = self._inline_function(nunjucks.render(source, scope.vars))
        return {
            "type": "promptfoo_python",
            "value": reference,
            "threshold": assertion.get("threshold"),
            "config": assertion.get("config"),
        }

    def _function_in_file(self, reference: str) -> str:
        """Give `file.py:function` as the new suite must name it."""
        name, _, function = reference.partition(":")
        file = self._config.folder / name
        _check_python(read_text(file, Place()))
        return f"{self._config.path_from_suite(file)}:{function or 'get_assert'}"

    def _inline_function(self, source: str) -> str:
        """Add inline Python to `code`, unless it is there already, and give its reference."""
        if "\n" not in source:  # one line is an expression
            source = f"return {source}"
        body = textwrap.indent(source, "    ").rstrip()
        if body not in self._reference_by_body:
            name = f"check_{len(self.code) + 1}"
            function = f"def {name}(output, context):\n{body}\n"
            _check_python(function)
            self.code.append(function)
            self._reference_by_body[body] = f"checks.py:{name}"
        return self._reference_by_body[body]


def _provider_for(role: str, assertion: Json, scope: AssertionScope) -> object:
    """Give the provider that an assertion or its test names for `text` or for `embedding`."""
    provider = assertion.get("provider") or scope.options.get("provider")
    if isinstance(provider, dict) and ("text" in provider or "embedding" in provider):
        return provider.get(role)
    if role == "embedding" and "embedding" not in str(provider):
        return None
    return provider


def _check_python(code: str) -> None:
    try:
        ast.parse(code)
    except (SyntaxError, ValueError) as error:
        raise Lost(f"it is not valid Python: {error}") from None
    if _READS_OTHER_CONTEXT.search(code):
        raise Lost("its context would have only vars, test and config")


def _check_it_builds(grader: Json) -> None:
    """Raise InputError if a suite would refuse this grader."""
    trial = dict(grader)
    if trial["type"] == "judge":
        trial.setdefault("model", "local")
    context = grader_context(FunctionLoader(Path()), "nunjucks", None)
    build_grader(trial, Place(), context).bind(Case("", {}))


def _without_none(grader: Json) -> Json:
    return {key: value for key, value in grader.items() if value is not None}
