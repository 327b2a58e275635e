"""The keys that a variant may have in a suite."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator, PositiveFloat

from workbench.core.errors import Place
from workbench.core.options import Options
from workbench.suite.key_types import (
    AppSource,
    BadMessageEntry,
    CodeSource,
    MessageEntries,
    ModelSource,
    NameList,
    ParamPairs,
    PromptFile,
    PromptText,
    ToolData,
    VersionText,
)

_USUAL_TURNS = 10
_MOST_TURNS = 1000  # of a simulated user, and model calls in one turn


class HttpKeys(Options):
    """The request that a variant's `app` sends to your HTTP service, and how to read the response.

    `url`, `json` and `headers` are templates. They can use the case's fields, the keys of `config`,
    `prompt` (the last user turn), `messages` (the conversation so far) and `session` (a new id for
    each conversation).
    """

    url: str = Field(
        description=(
            "The address to call. Its path and query can hold templates, whose values are "
            "percent-encoded."
        ),
        examples=["http://127.0.0.1:8000/ask"],
    )
    method: str | None = Field(
        default=None,
        description=(
            "The HTTP method. Without this key, a request with `json` is a POST, and any other is "
            "a GET."
        ),
        examples=["PUT"],
    )
    body: object = Field(
        default=None,
        alias="json",
        description=(
            "The request's JSON body, in which every text is a template. A value that is only "
            "`{{ name }}` keeps the field's type, so a number is sent as a number."
        ),
        examples=[{"question": "{{ input }}"}],
    )
    headers: dict[str, str] = Field(
        default_factory=dict,
        description=(
            "The request's headers. Write a secret as `${NAME}`, which is read from the "
            "environment or a `.env` file. Header values are never stored."
        ),
        examples=[{"Authorization": "Bearer ${APP_TOKEN}"}],
    )
    output: str | None = Field(
        default=None,
        description=(
            "Where the answer is in the JSON response, as a JMESPath expression. Without this "
            "key, the whole body is the answer. In a stream, it picks the text from each event."
        ),
        examples=["answer.text"],
    )
    data: dict[str, str] = Field(
        default_factory=dict,
        description=(
            "More values to keep from the response, each with a name and a JMESPath expression. A "
            "grader with `of: NAME` checks that value instead of the answer."
        ),
        examples=[{"context": "sources[].text"}],
    )
    carry: dict[str, str] = Field(
        default_factory=dict,
        description=(
            "Values to take from one response and send in the conversation's next request, such "
            "as a thread id. Give each a name and a JMESPath expression, and use `{{ name }}` in "
            "the request."
        ),
        examples=[{"thread": "thread_id"}],
    )
    requests_per_minute: PositiveFloat | None = Field(
        default=None,
        description="The most requests to send to the service in a minute.",
        examples=[120],
    )


class SimulateKeys(Options):
    """A model that plays the user in a conversation. These keys go under a variant's `simulate`."""

    goal: PromptText = Field(
        description=(
            "What the simulated user wants to get done. Give a template over the case's fields, "
            "or `{file: PATH}`."
        ),
        examples=["Get order {{ order }} refunded."],
    )
    model: object = Field(
        default=None,
        description=(
            "The model that plays the user. It may have `params` of its own. Without this key, "
            "the variant's model plays the user too."
        ),
        examples=["local"],
    )
    max_turns: Annotated[int, Field(ge=1, le=_MOST_TURNS)] = Field(
        default=_USUAL_TURNS,
        description="The most messages that the user sends in one conversation, up to 1,000.",
        examples=[4],
    )


def _check_simulate(raw: Any) -> Any:
    """Check only that it is a mapping. Its keys are read later, each at its own line."""
    if not isinstance(raw, Mapping):
        SimulateKeys.parse(raw, Place())  # raises the error that lists the keys
    return raw


class VariantKeys(Options):
    """One thing to test: a prompt with its model, your own app, or answers that you have recorded.

    A variant with `app` calls your code or your service. A variant with `recorded` or `transcript`
    calls nothing. Any other variant is a prompt.
    """

    system: PromptText | None = Field(
        default=None,
        description=(
            "The system prompt. Give a template, or `{file: PATH}` to read it from a file."
        ),
        examples=["Classify the message."],
    )
    messages: MessageEntries | None = Field(
        default=None,
        description=(
            "Fixed turns to send after the system prompt, such as few-shot examples. Write each "
            "as `{role: ..., content: ...}`, or as a pair `{user: ..., assistant: ...}`."
        ),
        examples=[[{"user": "I was charged twice.", "assistant": "billing"}]],
    )
    user: PromptText | None = Field(
        default=None,
        description=(
            "The user's message, which is sent last. Give a template or `{file: PATH}`. Without "
            "this key, the case's `input` is sent, unless `messages` ends with a user turn."
        ),
        examples=["Message: {{ input }}"],
    )
    file: PromptFile | None = Field(
        default=None,
        description=(
            "A file that holds the whole prompt, instead of `system` and `user`. If its text uses "
            "the case's input, it is sent as the user's message. Otherwise it is the system "
            "prompt."
        ),
        examples=["prompts/v2.txt"],
    )
    model: ModelSource | None = Field(
        default=None,
        description=(
            "The model that this variant calls. Without this key, it calls the suite's model."
        ),
        examples=["openai:gpt-5-mini"],
    )
    params: ParamPairs | None = Field(
        default=None,
        description=(
            "Settings to send to the model, such as `temperature`. They are added to the suite's "
            "`params`, and replace any with the same name. Set a param to `null` to stop sending "
            "it."
        ),
        examples=[{"temperature": 0, "max_tokens": 200}],
    )
    tools: ToolData | None = Field(
        default=None,
        description=(
            "The tools that the model may call, each as `{name, description, parameters}`. To "
            "answer a tool's calls, add `returns` (a template) or `run` (`file.py:function`). The "
            "entry `{mcp: ...}` adds the tools of an MCP server, and `{field: NAME}` adds the "
            "tools in a case field."
        ),
        examples=[
            [{"name": "opening_hours", "description": "Say when we are open.", "returns": "9 to 6"}]
        ],
    )
    extract: str | None = Field(
        default=None,
        description=(
            "A regex that picks the answer out of a longer reply. The answer is the first group "
            "of the last match, or that whole match if the regex has no group."
        ),
        examples=[r"Label: (\w+)"],
    )
    recorded: str | list[str] | None = Field(
        default=None,
        description=(
            "The case field that holds an answer that you already have. That answer is graded, "
            "and nothing is called. With a list of fields, each field counts as one repeat."
        ),
        examples=["last_answer"],
    )
    transcript: str | list[str] | None = Field(
        default=None,
        description=(
            "The case field that holds a whole conversation that you already have. Its last "
            "assistant text is the answer, and nothing is called. With a list of fields, each "
            "field counts as one repeat."
        ),
        examples=["chat_log"],
    )
    history: str | None = Field(
        default=None,
        description=(
            "The case field that holds the earlier turns of a conversation. They are sent before "
            "the user's message, and the model answers once."
        ),
        examples=["earlier_turns"],
    )
    attach: str | list[str] | None = Field(
        default=None,
        description=(
            "The case fields that hold paths or URLs of images and PDFs. The files are sent with "
            "the first user turn."
        ),
        examples=[["photo"]],
    )
    environment: CodeSource | None = Field(
        default=None,
        description=(
            "A function that makes fresh state for the tools, such as a test database, for each "
            "case and repeat. Tools and Python graders get that state through a parameter named "
            "`env`."
        ),
        examples=["shop.py:open_shop"],
    )
    max_steps: Annotated[int, Field(ge=1, le=_MOST_TURNS)] | None = Field(
        default=None,
        description=(
            "The most model calls that a variant with tools may make for one user turn, up to "
            "1,000. A case that needs more fails. Without this key, the limit is 10."
        ),
        examples=[5],
    )
    turns: str | None = Field(
        default=None,
        description=(
            "The case field that holds a script of the user's messages. They are sent one at a "
            "time, and the reply to the last one is the answer."
        ),
        examples=["talk"],
    )
    simulate: Annotated[Mapping[str, object], PlainValidator(_check_simulate)] | None = Field(
        default=None,
        description=(
            "Has a model play the user and work towards a goal over several turns. A variant "
            "cannot have both `simulate` and `turns`."
        ),
        examples=[{"goal": "Get order 7 refunded.", "max_turns": 4}],
    )
    app: AppSource | None = Field(
        default=None,
        description=(
            "Your own code, which answers each case. Give `file.py:function`, or the keys of an "
            "HTTP request. In Python, you can give the function itself."
        ),
        examples=["agent.py:answer"],
    )
    config: dict[str, object] | None = Field(
        default=None,
        description=(
            "Settings to pass to the app. A function gets each one as the argument of that name. "
            "An HTTP app uses them in its templates."
        ),
        examples=[{"k": 3}],
    )
    watch: NameList | None = Field(
        default=None,
        description=(
            "The files, folders and globs that the app depends on. Later runs reuse the app's "
            "stored answers until one of those files changes. With neither `watch` nor `version`, "
            "every run calls the app again."
        ),
        examples=[["rag.py", "docs/"]],
    )
    version: VersionText | None = Field(
        default=None,
        description=(
            "Your label for the app's current release. Later runs reuse the app's stored answers "
            "until you change the label."
        ),
        examples=["2.4"],
    )
    capture: bool | None = Field(
        default=None,
        description=(
            "Set it to `false` to leave alone the model calls that a function app makes through "
            "an SDK. Otherwise those calls are stored, counted and charged to the cost cap."
        ),
        examples=[False],
    )
    override: dict[str, object] | None = Field(
        default=None,
        description=(
            "Changes to make to each model request that the app's own code sends. `replace` maps "
            "old text to new text in system prompts and tool descriptions, and `replace_in_user` "
            "does so in user turns. Any other key, such as `model` or `temperature`, sets that "
            "key of the request, and `null` removes it."
        ),
        examples=[{"temperature": 0, "replace": {"Explain each step.": "Be brief."}}],
    )
    price: object = Field(
        default=None,
        description=(
            "The price of every model that the app's own code calls, in dollars per million "
            "tokens. Without this key, a known model has its list price."
        ),
        examples=[{"input": 2.5, "output": 15}],
    )
    sweep: bool = Field(
        default=True,
        description=(
            "Set it to `false` to run this variant only as it is written, and keep it out of the "
            "suite's `sweep`."
        ),
        examples=[False],
    )

    @classmethod
    def parse(cls, raw: Any, place: Place) -> Self:
        try:
            return super().parse(raw, place)
        except BadMessageEntry as error:
            raise place_of_message(raw, place, error.position).error(str(error)) from None


def place_of_message(raw: Mapping[str, object], place: Place, position: int) -> Place:
    """Give the place of an item of `messages`, in the variant whose keys are `raw`."""
    return place.at(raw, "messages").at(raw["messages"], position)
