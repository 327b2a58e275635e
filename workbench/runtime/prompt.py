"""An exported prompt, which renders with the same code as a run does."""

from pathlib import Path

from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.runtime.prompt_file import read_prompt_file
from workbench.templating.messages import MessageTemplates, read_history
from workbench.util.values import Json


class Prompt:
    """An exported prompt. It renders the same messages that the suite sent.

    Get one from `load`.

    Args:
        data: The contents of an exported file, as a dict.

    Attributes:
        variant: The name of the variant that was exported.
        version: The variant's version, as reports and logs show it.
        model: The model, as `provider:name`.
        provider: The first part of `model`.
        model_name: The second part of `model`.
        params: The params of the request, such as `temperature` and any `schema`.
        tools: The definitions of the tools.
        tools_field: The field that gave each case more tools, or None.
        extract: The regex that picks the answer out of a reply, or None.
        max_steps: The most steps that one turn may take, or None.

    Example:
        from workbench import runtime

        wb.export("my-suite", "v2", "prompt.json")
        prompt = runtime.load("prompt.json")
        print(prompt.model_name, prompt.render(input="Where is my parcel?"))
    """

    def __init__(self, data: Json) -> None:
        self.variant: str = data["variant"]
        self.version: str = data["version"]
        self.model: str = data["model"]
        self.provider, _, self.model_name = self.model.partition(":")
        self.params: Json = data["params"]
        self.tools: list[Json] = data["tools"]
        self.tools_field: str | None = data.get("tools_field")
        self.extract: str | None = data.get("extract")
        self.max_steps: int | None = data.get("max_steps")
        history = data.get("history", {})
        self._templates = MessageTemplates(
            turns=tuple(Message(turn["role"], turn["content"]) for turn in data["messages"]),
            history_field=history.get("field"),
            has_own_user_turn=history.get("user_turn_after_tool_result", False),
        )

    @property
    def messages(self) -> list[dict[str, str]]:
        """The messages before any field is filled in, as dicts of `role` and `content`."""
        return [turn.role_and_content() for turn in self._templates.turns]

    def render(self, /, **fields: object) -> list[Json]:
        """Fill in the templates, and return the messages to send to your model.

        Args:
            **fields: The values that the templates use, such as `input`.

        Returns:
            The messages, as dicts of `role` and `content`.

        Raises:
            InputError: If a template needs a field that you did not give.
        """
        case = Case("", fields)
        try:
            turns = self._templates.render(case, self._history(case))
        except InputError as error:
            raise InputError(f"prompt {self.variant}: {error}") from None
        return [turn.in_chat_form() for turn in turns]

    def _history(self, case: Case) -> list[Message]:
        field = self._templates.history_field
        if not field:
            return []
        try:
            return read_history(case.get(field), case, field)
        except ModuleNotFoundError:  # a file is measured, by a library, before it is refused
            raise InputError(
                f"in {field}, a turn holds an image or a file, which cannot be sent."
            ) from None

    def __repr__(self) -> str:
        return f"<Prompt {self.variant} ({self.version}) on {self.model}>"


def load(path: str | Path) -> Prompt:
    """Load a prompt that `workbench export` wrote.

    Args:
        path: The exported JSON file.

    Returns:
        A `Prompt`.

    Raises:
        InputError: If the file is missing, is not an exported prompt, or has a newer format.

    Example:
        from workbench import runtime

        wb.export("my-suite", "v2", "prompt.json")
        messages = runtime.load("prompt.json").render(input="Where is my parcel?")
    """
    return Prompt(read_prompt_file(Path(path)))
