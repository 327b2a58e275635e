"""The prompts in an app's own model calls, and a variant's changes to them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from workbench.util.values import Json

TextChange = Callable[[str], str]


@dataclass(frozen=True)
class CapturedPrompt:
    """What an app's code wrote in one request to a model, apart from the conversation.

    `user` is kept only for the app's first call, since later ones quote the model's answers.
    """

    system: tuple[str, ...] = ()
    user: tuple[str, ...] = ()
    tools: tuple[Json, ...] = ()  # each as {name, description, parameters}
    params: Mapping[str, Any] = field(default_factory=dict)  # with the model

    @property
    def descriptions(self) -> dict[str, str]:
        """The description of each tool and of its parameters, under a name like `find.city`."""
        found: dict[str, str] = {}
        for tool in self.tools:
            _collect_descriptions(tool, str(tool.get("name", "")), found)
        return found

    @property
    def instructions(self) -> list[str]:
        """The texts that an override's `replace` reaches."""
        return [*self.system, *self.descriptions.values()]

    @classmethod
    def from_data(cls, data: Json) -> Self:
        return cls(
            system=tuple(data["system"]),
            user=tuple(data["user"]),
            tools=tuple(data["tools"]),
            params=data["params"],
        )


def _collect_descriptions(data: object, name: str, found: dict[str, str]) -> None:
    if isinstance(data, list):
        data = dict(enumerate(data))
    if not isinstance(data, dict):
        return
    for key, value in data.items():
        if key == "description" and isinstance(value, str):
            found[name] = value
        elif key in ("parameters", "properties"):
            _collect_descriptions(value, name, found)
        else:
            _collect_descriptions(value, f"{name}.{key}", found)


def with_descriptions_changed(data: Any, change: TextChange) -> Any:
    """Tool definitions in any API's form, with each description changed."""
    if isinstance(data, list | tuple):
        return [with_descriptions_changed(item, change) for item in data]
    if not isinstance(data, dict):
        return data
    changed = {key: with_descriptions_changed(value, change) for key, value in data.items()}
    if isinstance(data.get("description"), str):
        changed["description"] = change(data["description"])
    return changed


@dataclass(frozen=True)
class Override:
    """Changes to each request that an app sends. A param of None is taken out of the request."""

    params: Mapping[str, Any] = field(default_factory=dict)
    replace: Mapping[str, str] = field(default_factory=dict)  # in system prompts and tools
    replace_in_user: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def from_spec(cls, spec: Mapping[str, Any]) -> Self:
        params = dict(spec)
        return cls(
            replace=params.pop("replace", None) or {},
            replace_in_user=params.pop("replace_in_user", None) or {},
            params=params,
        )

    def spec(self) -> Json:
        """Its keys, as a suite writes them."""
        keys = dict(sorted(self.params.items()))
        if self.replace:
            keys["replace"] = dict(self.replace)
        if self.replace_in_user:
            keys["replace_in_user"] = dict(self.replace_in_user)
        return keys

    def __bool__(self) -> bool:
        return bool(self.params or self.replace or self.replace_in_user)

    def instruction(self, text: str) -> str:
        """A system prompt or a tool's description, as it is sent."""
        return replaced(text, self.replace)

    def user_text(self, text: str) -> str:
        """A user's turn, as it is sent."""
        return replaced(text, self.replace_in_user)

    def applied_to(self, prompt: CapturedPrompt) -> CapturedPrompt:
        """The prompt as it is sent."""
        params = {**prompt.params, **self.params}
        return replace(
            prompt,
            system=tuple(map(self.instruction, prompt.system)),
            user=tuple(map(self.user_text, prompt.user)),
            tools=tuple(with_descriptions_changed(prompt.tools, self.instruction)),
            params={key: value for key, value in params.items() if value is not None},
        )


def replaced(text: str, replacements: Mapping[str, str]) -> str:
    """The text with all replacements made in one pass, the longest first.

    >>> replaced("a cat and a dog", {"cat": "dog", "dog": "cat"})
    'a dog and a cat'
    """
    found = sorted((old for old in replacements if old in text), key=len, reverse=True)
    if not found:
        return text
    return re.sub("|".join(map(re.escape, found)), lambda match: replacements[match[0]], text)


@dataclass(frozen=True)
class Traffic:
    """What was learnt from the model calls that were captured in one answer."""

    prompts: tuple[CapturedPrompt, ...] = ()  # each distinct one, before any override
    replaced: frozenset[str] = frozenset()  # the override's texts that were found in a request

    def plus(self, later: "Traffic") -> "Traffic":
        """This traffic, and that of later calls."""
        new_prompts: list[CapturedPrompt] = []
        for prompt in later.prompts:
            without_user = replace(prompt, user=())
            known = [*self.prompts, *new_prompts]
            if all(replace(each, user=()) != without_user for each in known):
                new_prompts.append(without_user if known else prompt)
        return Traffic((*self.prompts, *new_prompts), self.replaced | later.replaced)

    def as_data(self) -> Json:
        prompts = [vars(prompt) for prompt in self.prompts]
        return {"prompts": prompts, "replaced": sorted(self.replaced)}

    @classmethod
    def from_data(cls, data: Json | None) -> Self:
        if data is None:
            return cls()
        return cls(
            tuple(map(CapturedPrompt.from_data, data["prompts"])), frozenset(data["replaced"])
        )
