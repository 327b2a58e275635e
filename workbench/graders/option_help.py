"""What each option of a grader means, in plain words, for a form."""

from typing import NamedTuple

from workbench.graders import GRADERS
from workbench.graders.base import ValueGrader


class OptionHelp(NamedTuple):
    """An option's label, a line of help, and what its empty box shows."""

    label: str
    help: str
    placeholder: str = ""


_EXPECTED = "The case's expected value"
_FROM_A_CASE = "Write {{ field }} for a field of the case."
_SHARE = "From 0 to 1."
_PHRASES = OptionHelp("Phrases", f"One to a line. {_FROM_A_CASE}", _EXPECTED)
_JUDGE_MARK = OptionHelp("Pass mark", "The lowest score that passes.", "7 of 10, or 4 of 5")
_FUNCTION = OptionHelp(
    "Function",
    "Its file and its name. It returns true, false or a score from 0 to 1.",
    "checks.py:is_polite",
)
_JSON = OptionHelp("Expected JSON", _FROM_A_CASE, _EXPECTED)

# By an option's name or, where one type means something else by it, by `type.name`.
_OPTIONS = {
    "name": OptionHelp("Name", "What results call this grader."),
    "extract": OptionHelp(
        "Grade only a part",
        "A regular expression. The first group of its last match is graded.",
        "The whole answer",
    ),
    "of": OptionHelp(
        "Grade something else",
        "A key of your app's data, or transcript for the whole conversation.",
        "The answer",
    ),
    "turn": OptionHelp("Turn", "The turn of a conversation to grade, counted from 1.", "The last"),
    "negate": OptionHelp("Swap pass and fail", "An error or a missing answer still never passes."),
    "binary": OptionHelp("No partial credit", "The score is 1 or 0."),
    "weight": OptionHelp(
        "Weight", "How much it counts in the score. With 0, it cannot fail a case."
    ),
    "optional": OptionHelp(
        "Skip cases with nothing to compare", "The other graders decide those cases."
    ),
    "value": OptionHelp(
        "Compare with", f"{_FROM_A_CASE} Write [a, b] to accept either.", _EXPECTED
    ),
    "ignore_case": OptionHelp("Ignore letter case", "Refund and refund are the same."),
    "collapse_space": OptionHelp("Ignore spacing", "Several spaces or line breaks count as one."),
    "trim": OptionHelp("Ignore outer spaces", "Spaces at the start and the end do not count."),
    "loose": OptionHelp(
        "Overlook formatting",
        "Letter case, quotes, a final full stop and “the answer is” do not count.",
    ),
    "labels": OptionHelp(
        "Labels",
        "Every label that an answer could name, one to a line.",
        "Those that the cases expect",
    ),
    "numbered_from": OptionHelp(
        "First option's number", "0 or 1, where the expected value is a number."
    ),
    "threshold": OptionHelp("Pass mark", f"The lowest score that passes. {_SHARE}"),
    "any": OptionHelp("One phrase is enough", "Otherwise all of them are needed."),
    "substring": OptionHelp("Look inside words too", "Then refund is found in nonrefundable."),
    "min": OptionHelp("At least", "The shortest answer that passes.", "No limit"),
    "max": OptionHelp("At most", "The longest answer that passes.", "No limit"),
    "unit": OptionHelp("Counted in", "Tokens are the provider's count, without reasoning."),
    "method": OptionHelp(
        "Measured by",
        "BLEU and chrF suit translations, and ROUGE-L summaries. Embeddings compare the meaning.",
    ),
    "max_distance": OptionHelp(
        "Most edits", "How many characters may differ, in place of the pass mark."
    ),
    "database": OptionHelp(
        "Database",
        f"A SQLite file, relative to the suite. It is only read. {_FROM_A_CASE}",
        "shop.db",
    ),
    "timeout": OptionHelp("Most seconds", "A query that runs longer fails."),
    "max_rows": OptionHelp("Most rows", "A query that gives more fails."),
    "tolerance": OptionHelp("Tolerance", "How far off the number may be."),
    "day_first": OptionHelp(
        "03/04 is in", "If you do not choose, a date that could be either fails."
    ),
    "strict": OptionHelp("Refuse a code fence", "The answer must be bare JSON."),
    "anywhere": OptionHelp("Allow other text", "The JSON may have words before and after it."),
    "lenient": OptionHelp(
        "Look inside broken JSON", "Where other text is allowed, a broken object is searched too."
    ),
    "check_formats": OptionHelp(
        "Check formats", "Dates, email addresses and the like must be well formed."
    ),
    "compare": OptionHelp(
        "Graders for single fields", "Such as {total: number}. Other fields must be equal."
    ),
    "unordered": OptionHelp(
        "Lists in any order", "Name them, as in [items], or write true for all."
    ),
    "k": OptionHelp("Documents to look at", "How many results count, from the top.", "All"),
    "arguments": OptionHelp(
        "Arguments", "The arguments that the call must have, such as {order: 5512}.", "Any"
    ),
    "mode": OptionHelp("The calls must be", "How closely they follow the list."),
    "only": OptionHelp("Look only at", "Names of tools, with commas between them.", "Every tool"),
    "forbid": OptionHelp(
        "Forbidden tools", "Calling one fails the case. Put commas between them.", "None"
    ),
    "metrics": OptionHelp(
        "Metrics", "The names of the metrics that the function returns, with commas between them."
    ),
    "config": OptionHelp("Settings", "What the function finds as config in its context."),
    "criteria": OptionHelp(
        "Criteria",
        f"What a good answer does. {_FROM_A_CASE}",
        "Such as: It is polite, and promises no date.",
    ),
    "reference": OptionHelp("A good answer", "The judge sees it beside the answer.", _EXPECTED),
    "prompt": OptionHelp(
        "Your own instructions", "They replace the built-in ones. The judge still gets the answer."
    ),
    "examples": OptionHelp(
        "Judged examples", "A list of {input, output, reason, verdict}, or with a score."
    ),
    "model": OptionHelp("Its own judge", "A model for this grader alone.", "The suite's judge"),
    "attach": OptionHelp(
        "Files for the judge", "Write true for the case's files, or name their fields.", "None"
    ),
    "votes": OptionHelp("Votes", "An odd number. Each is a call, and the majority decides."),
    "scale": OptionHelp("Scale", "The lowest and the highest score, such as [1, 5]."),
    "dimensions": OptionHelp(
        "Qualities",
        "Each has a name and a description.",
        "{facts: Nothing is false., tone: It is warm.}",
    ),
    "context": OptionHelp(
        "Context", "The case's field, or the key of your app's data, that has the sources."
    ),
    "graders": OptionHelp(
        "Graders",
        "A list. All must pass, unless there is a pass mark.",
        "[json_valid, {type: length, max: 200}]",
    ),
    "contains.value": _PHRASES,
    "not_contains.value": _PHRASES,
    "contains.threshold": OptionHelp("Pass mark", f"The share of phrases needed. {_SHARE}", "All"),
    "set.value": OptionHelp("Right labels", f"A list, such as [a, b]. {_FROM_A_CASE}", _EXPECTED),
    "date.value": OptionHelp("Compare with", _FROM_A_CASE, _EXPECTED),
    "regex.value": OptionHelp("Pattern", "A regular expression, such as order \\d+.", _EXPECTED),
    "similarity.model": OptionHelp(
        "Embedding model", "Such as openai:NAME.", "A small one on this machine"
    ),
    "sql.value": OptionHelp("Right query", _FROM_A_CASE, _EXPECTED),
    "latency.max": OptionHelp("Most milliseconds", "A stored answer keeps the time that it took."),
    "cost.max": OptionHelp("Most dollars", "For one answer."),
    "json_schema.value": OptionHelp(
        "Schema", "A JSON Schema, {file: schema.json}, or file.py:Class.", _EXPECTED
    ),
    "json_equals.value": _JSON,
    "fields.value": _JSON,
    "fields.threshold": OptionHelp(
        "Pass mark", f"The share of fields that must be right. {_SHARE}"
    ),
    "retrieval.value": OptionHelp(
        "Relevant documents", f"A list of their ids. {_FROM_A_CASE}", _EXPECTED
    ),
    "retrieval.threshold": OptionHelp(
        "Pass mark", f"The share of the relevant documents that must be found. {_SHARE}"
    ),
    "tool_call.value": OptionHelp("Tool", f"Its name. {_FROM_A_CASE}", _EXPECTED),
    "tool_call.strict": OptionHelp(
        "Allow no other arguments", "This also applies inside nested arguments."
    ),
    "trajectory.value": OptionHelp(
        "Tools", "A list, such as [lookup_order, refund_order].", _EXPECTED
    ),
    "trajectory.arguments": OptionHelp(
        "Arguments must be", "This applies to the calls that list arguments."
    ),
    "python.value": _FUNCTION,
    "promptfoo_python.value": _FUNCTION,
    "unsupported.value": OptionHelp("What is missing", "Each answer's error says this."),
    "judge.threshold": OptionHelp(
        "Pass mark", f"If you set it, the judge gives a score, which must reach it. {_SHARE}"
    ),
    "judge_score.threshold": _JUDGE_MARK,
    "judge_rubric.threshold": _JUDGE_MARK,
    "context_recall.value": OptionHelp("Right answer", _FROM_A_CASE, _EXPECTED),
}
_OF_EVERY_GRADER = ("name", "extract", "of", "turn", "negate", "binary", "weight", "optional")
# What to call the values of options that have only a few.
_CHOICES = {
    "method.edit": "Characters to change",
    "method.overlap": "Words in common",
    "method.bleu": "BLEU",
    "method.chrf": "chrF",
    "method.rouge_l": "ROUGE-L",
    "method.embedding": "Embeddings",
    "mode.exact": "These, in order, and no others",
    "mode.in_order": "These in order, with any between",
    "mode.any_order": "These in any order",
    "arguments.exact": "Exactly those listed",
    "arguments.subset": "At least those listed",
    "day_first.true": "April",
    "day_first.false": "March",
}


def option_help(kind: str, name: str) -> OptionHelp:
    """Describe an option. A plugin's own has the title and the description of its field."""
    grader = GRADERS[kind]
    field = grader.model_fields[name]
    if grader.__module__.startswith("workbench.") or name in _OF_EVERY_GRADER:
        return _OPTIONS.get(f"{kind}.{name}") or _OPTIONS[name]
    label = field.title or name.replace("_", " ").capitalize()
    if name == "value" and (hint := getattr(grader, "value_hint", "")):
        is_inherited = field.description == ValueGrader.model_fields["value"].description
        if is_inherited or not field.description:
            return OptionHelp(label, f"Give {hint}.", _EXPECTED)
        return OptionHelp(label, field.description, _EXPECTED)
    return OptionHelp(label, field.description or "")


def choice_label(name: str, value: str) -> str:
    return _CHOICES.get(f"{name}.{value}") or value.replace("_", " ").capitalize() or "Not set"
