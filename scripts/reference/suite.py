"""The page of the keys of a suite file."""

from typing import NamedTuple

from scripts.reference import markdown
from scripts.reference.docstrings import doc_of
from scripts.reference.keys import key_table, keys_of
from workbench.core.options import Options
from workbench.core.prices import Price
from workbench.providers.local.params import DecodingParams
from workbench.suite.feature_keys import AlertRules, GateRules, LintRules, MetricLimit
from workbench.suite.keys import SuiteKeys
from workbench.suite.mcp_tools import McpKeys
from workbench.suite.models import ModelKeys
from workbench.suite.review_rules import ReviewRules
from workbench.suite.sources import FileKeys
from workbench.suite.variant_keys import HttpKeys, SimulateKeys, VariantKeys

PURPOSE = """\
Look up any key of `suite.yaml` here. `wb.Suite(...)` takes the same keys in Python.
To learn how to write a suite, read [Suites](../suites.md).
[The fields of a case](cases.md) and [the graders](graders.md) have their own pages."""


class KeyGroup(NamedTuple):
    """Keys that are written side by side."""

    title: str
    options: type[Options]
    place: str  # where in the file they go, for a class whose docstring does not say


GROUPS = [
    KeyGroup("Suite", SuiteKeys, "at the top level of the file"),
    KeyGroup("Case file", FileKeys, "under `cases`"),
    KeyGroup("Variant", VariantKeys, "under a variant's name in `variants`"),
    KeyGroup("HTTP app", HttpKeys, "under a variant's `app`"),
    KeyGroup("Simulated user", SimulateKeys, "under a variant's `simulate`"),
    KeyGroup("MCP server", McpKeys, "under `mcp`, in an item of a variant's `tools`"),
    KeyGroup("Model", ModelKeys, "under `model` or `judge`"),
    KeyGroup("Price", Price, "under the `price` of a model or a variant"),
    KeyGroup("Params of the embedded model", DecodingParams, "under `params`"),
    KeyGroup("Gate", GateRules, "under `gate`"),
    KeyGroup("Metric limit", MetricLimit, "under a metric's name in the gate's `metrics`"),
    KeyGroup("Review", ReviewRules, "under `review`"),
    KeyGroup("Lint", LintRules, "under `lint`"),
    KeyGroup("Alerts", AlertRules, "under `alerts`"),
]


def page() -> str:
    return markdown.page(
        "Suite keys",
        purpose=PURPOSE,
        source="the descriptions and examples of the keys' fields in the code",
        contents=markdown.contents({group.title: [] for group in GROUPS}),
        body=map(_section, GROUPS),
    )


def _section(group: KeyGroup) -> str:
    doc = doc_of(group.options)
    says_where = "these keys" in doc.text.lower()
    return markdown.blocks(
        f"## {group.title}",
        markdown.prose(doc.text),
        "" if says_where else f"Write these keys {group.place}.",
        markdown.code_block("yaml", doc.example),
        key_table(keys_of(group.options)),
    )
