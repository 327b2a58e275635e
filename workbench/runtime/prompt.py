"""An exported prompt, which renders with the same code as a run does."""

from pathlib import Path

from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.runtime.prompt_file import read_prompt_file
from workbench.templating.messages import MessageTemplates, read_history
from workbench.util.values import Json


class Prompt:
    """A variant as it was exported: its templates, and the rest of its request."""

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
        """The messages as templates."""
        return [turn.role_and_content() for turn in self._templates.turns]

    def render(self, /, **fields: object) -> list[Json]:
        """Give the `{role, content}` messages for fields such as `input`, as the suite does."""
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
    """Read a file that `workbench export` wrote. Raises InputError for any other."""
    return Prompt(read_prompt_file(Path(path)))
