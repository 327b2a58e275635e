"""The page of the built-in graders and their options."""

from collections import defaultdict
from collections.abc import Iterator

from scripts.reference import markdown
from scripts.reference.docstrings import doc_of
from scripts.reference.keys import Key, key_table, keys_of
from scripts.reference.markdown import code, link
from workbench.graders import _BUILT_IN, GRADERS
from workbench.graders.base import Grader, ValueGrader
from workbench.graders.judge_base import JudgeGrader
from workbench.suite.spellings import GRADER_TYPES, VALUE_IS_MAX, VALUE_NAMES

PURPOSE = """\
Look up any built-in grader and its options here. You list graders under `graders`, in a suite or
in a case. To learn which grader fits your task, read [Graders](../graders.md)."""

TYPES = {name: GRADERS[name] for name in _BUILT_IN}  # without those of installed plugins
OF_EVERY_GRADER = "Options of every grader"
SHARED: dict[str, tuple[type[Grader], str]] = {
    OF_EVERY_GRADER: (Grader, "You can set these on any grader."),
    "Options of graders that compare": (
        ValueGrader,
        "Most graders compare the answer with a value. Those graders take these options.",
    ),
    "Options of judges": (JudgeGrader, "The graders that ask a judge take these options."),
}

# The heading under which each option stands, by its name, description and default.
Homes = dict[tuple[str, str, str], str]


def page() -> str:
    homes: Homes = {}
    shared = list(_shared_sections(homes))
    types = [_entry(name, grader, homes) for name, grader in TYPES.items()]
    contents = {"Types": [link(code(name), name) for name in TYPES]}
    contents |= {title: [] for title in [*SHARED, "Other spellings"]}
    return markdown.page(
        "Grader types and options",
        purpose=PURPOSE,
        source="the docstrings and fields of the classes in workbench/graders",
        contents=markdown.contents(contents),
        body=[
            "## Types",
            f"Each type also takes the {link('options of every grader', OF_EVERY_GRADER)}.",
            *types,
            *shared,
            _spellings(),
        ],
    )


def _options_by_home(heading: str, grader: type[Grader], homes: Homes) -> dict[str, list[Key]]:
    """Sort a grader's options by where they stand. One that stands nowhere yet stands here."""
    by_home = defaultdict(list)
    for key in keys_of(grader):
        home = homes.setdefault((key.name, key.description, repr(key.default)), heading)
        by_home[home].append(key)
    return by_home


def _shared_sections(homes: Homes) -> Iterator[str]:
    for title, (base, introduction) in SHARED.items():
        own = _options_by_home(title, base, homes)[title]
        yield markdown.blocks(f"## {title}", introduction, key_table(own, "option"))


def _entry(name: str, grader: type[Grader], homes: Homes) -> str:
    doc = doc_of(grader)
    by_home = _options_by_home(name, grader, homes)
    own = by_home.pop(name, [])
    del by_home[OF_EVERY_GRADER]
    return markdown.blocks(
        f"### {name}",
        markdown.prose(doc.text),
        markdown.code_block("yaml", doc.example),
        key_table(own, "option"),
        markdown.also_takes({home: [key.name for key in keys] for home, keys in by_home.items()}),
    )


def _spellings() -> str:
    types = [[code(spelling), link(code(name), name)] for spelling, name in GRADER_TYPES.items()]
    return markdown.blocks(
        "## Other spellings",
        "Suites written for other tools often use other names. These types work too:",
        markdown.table(["you may write", "it means"], types),
        f"These options all mean `value`: {', '.join(map(code, VALUE_NAMES))}.",
        f"For these types, `value` means `max`: {', '.join(map(code, VALUE_IS_MAX))}. "
        "With the type `min_length`, it means `min`.",
    )
