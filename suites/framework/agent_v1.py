"""A shop's support agent, in pydantic-ai. It knows nothing of Prompt Workbench."""

from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

ARRIVALS = {"4417": "Monday", "5120": "Friday", "6033": "Tuesday", "7210": "Thursday"}

INSTRUCTIONS = """\
You are a shop's support agent.
Answer in one sentence.
"""

provider = OpenAIProvider(base_url="http://127.0.0.1:8642/v1", api_key="not-needed")
agent = Agent(
    OpenAIChatModel("local", provider=provider),
    instructions=INSTRUCTIONS,
    model_settings={"temperature": 0},
)


@agent.tool_plain
def track_order(order: str) -> str:
    """Find out where an order is, and when it will arrive.

    Args:
        order: the order number
    """
    return f"Order {order} will arrive on {ARRIVALS[order]}."


def answer(input):
    return agent.run_sync(input)
