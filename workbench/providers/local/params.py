"""The params of the embedded model."""

from pydantic import Field, NonNegativeFloat, PositiveInt

from workbench.core.options import Options
from workbench.util.values import Json


class DecodingParams(Options):
    """The `params` that the embedded model (`model: local`) takes. Any other is an error."""

    max_tokens: PositiveInt = Field(
        default=256,
        description="The most tokens that a reply may have.",
        examples=[20],
    )
    temperature: NonNegativeFloat = Field(
        default=0,
        description="How random the replies are. At 0, the same prompt always gets the same reply.",
        examples=[0.7],
    )
    stop: str | list[str] = Field(
        default=[],
        description="A text, or a list of texts, that ends the reply when the model writes it.",
        examples=[["."]],
    )
    shape: Json | None = Field(
        default=None,
        alias="schema",
        description=(
            "A JSON Schema that the reply must fit. It may use objects, short strings, enums, "
            "booleans, and numbers whose minimum and maximum are at most 100 apart."
        ),
        examples=[{"type": "object", "properties": {"team": {"enum": ["billing", "shipping"]}}}],
    )
    tools: list[Json] = Field(
        default=[],
        description=(
            "The tools that the model may call, each with a `name`, a `description` and "
            "`parameters`. The model picks a tool by its description, and calls at most one in a "
            "turn."
        ),
        examples=[
            [
                {
                    "name": "list_orders",
                    "description": "List the customer's orders.",
                    "parameters": {"type": "object", "properties": {}},
                }
            ]
        ],
    )
