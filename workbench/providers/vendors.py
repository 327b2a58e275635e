"""The vendors that speak Chat Completions: their addresses, keys, prices and quirks."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from workbench.backends.keys import in_shell

_OLLAMA_PORT = 11434


@dataclass(frozen=True)
class Vendor:
    """A service with an API like OpenAI's."""

    name: str
    url: str
    key_variables: tuple[str, ...]
    price_list: str | None  # its id in genai-prices
    hosts: str = ""  # a pattern, if it has more than the one in `url`
    runs_locally: bool = False  # so it needs no key and costs nothing
    states_cost: bool = False  # in each reply
    thinks_past_limit: bool = False  # `max_tokens` may not count its thinking
    wants_reasoning_back: bool = False  # on every assistant turn, once there are tools
    quota_is_a_rate: bool = False  # its 429 `insufficient_quota` passes with time

    @property
    def usual_url(self) -> str:
        """The address to call, unless the suite or a `_BASE_URL` variable names another."""
        if self.runs_locally and in_shell("OLLAMA_HOST"):
            return _ollama_at(in_shell("OLLAMA_HOST"))
        return self.url

    def is_at(self, url: str) -> bool:
        """Whether an address is one of its own."""
        parts = urlsplit(url)
        if self.runs_locally:
            return parts.netloc.endswith(f":{_OLLAMA_PORT}")
        hosts = self.hosts or re.escape(urlsplit(self.url).netloc)
        return parts.scheme == "https" and bool(re.fullmatch(hosts, parts.hostname or ""))


_TABLE = (
    Vendor(
        name="gemini",
        url="https://generativelanguage.googleapis.com/v1beta/openai",
        key_variables=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        price_list="google",
        thinks_past_limit=True,
    ),
    Vendor(
        name="openrouter",
        url="https://openrouter.ai/api/v1",
        key_variables=("OPENROUTER_API_KEY",),
        price_list="openrouter",
        hosts=r"(\w+\.)?openrouter\.ai",
        states_cost=True,
        thinks_past_limit=True,
    ),
    Vendor(
        name="ollama",
        url=f"http://localhost:{_OLLAMA_PORT}/v1",
        key_variables=("OLLAMA_API_KEY",),
        price_list=None,
        runs_locally=True,
    ),
    Vendor(
        name="deepseek",
        url="https://api.deepseek.com/v1",
        key_variables=("DEEPSEEK_API_KEY",),
        price_list="deepseek",
        wants_reasoning_back=True,
    ),
    Vendor(
        name="groq",
        url="https://api.groq.com/openai/v1",
        key_variables=("GROQ_API_KEY",),
        price_list="groq",
    ),
    Vendor(
        name="mistral",
        url="https://api.mistral.ai/v1",
        key_variables=("MISTRAL_API_KEY",),
        price_list="mistral",
    ),
    Vendor(
        name="xai",
        url="https://api.x.ai/v1",
        key_variables=("XAI_API_KEY",),
        price_list="x-ai",
        hosts=r"([\w-]+\.)?api\.x\.ai",
        thinks_past_limit=True,
    ),
    Vendor(
        name="dashscope",
        url="https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        key_variables=("DASHSCOPE_API_KEY",),
        price_list=None,
        hosts=r"dashscope(-intl|-us)?\.aliyuncs\.com",
        thinks_past_limit=True,
        quota_is_a_rate=True,
    ),
)
VENDORS = {vendor.name: vendor for vendor in _TABLE}


def vendor_at(url: str) -> Vendor | None:
    """The vendor whose address this is."""
    return next((vendor for vendor in _TABLE if vendor.is_at(url)), None)


def _ollama_at(host: str) -> str:
    """The address for a value of OLLAMA_HOST, which may lack the scheme and the port.

    >>> _ollama_at("gpu-box"), _ollama_at("https://llm.corp.test/")
    ('http://gpu-box:11434/v1', 'https://llm.corp.test/v1')
    """
    host = host.rstrip("/").removesuffix("/v1")
    if "://" in host:
        return f"{host}/v1"
    has_port = re.search(r":\d+$", host)
    if has_port:
        return f"http://{host}/v1"
    return f"http://{host}:{_OLLAMA_PORT}/v1"
