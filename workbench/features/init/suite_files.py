"""The text of a first suite's files: suite.yaml, and the prompt."""

from collections.abc import Sequence

from workbench.conversations.turns import turns_in
from workbench.core.case import Case
from workbench.features.init.answers import AnswerForm
from workbench.features.init.columns import Roles
from workbench.files.yaml_text import one_line, to_yaml
from workbench.util.choices import LETTERED
from workbench.util.values import Json

PROMPT_FILE = "prompts/v1.txt"


def variant_keys(roles: Roles, columns: dict[str, str]) -> Json:
    """Give the keys that send a case: its conversation, or its input and what goes with that.

    `columns` has the suite's new names for the table's columns.
    """
    keys: Json = {}
    if roles.history:
        keys["history"] = columns.get(roles.history, roles.history)
    if roles.turns:
        keys["turns"] = columns.get(roles.turns, roles.turns)
    if roles.attach:
        keys["attach"] = [columns.get(name, name) for name in roles.attach]
    if roles.input and (roles.context or roles.choices):
        parts = []
        for column in roles.context:
            field = columns.get(column, column)
            parts.append(_labelled(field, label=field))
        if parts:
            parts.append(_labelled("input", label=roles.input.rpartition(".")[2]))
        else:
            parts.append(_placeholder("input"))
        if roles.choices:
            parts.append(_placeholder(LETTERED))
        keys["user"] = "\n\n".join(parts)
    return keys


def _placeholder(field: str) -> str:
    return "{{ " + field + " }}"


def _labelled(field: str, label: str) -> str:
    return f"{label[:1].upper()}{label[1:]}: {_placeholder(field)}"


def variants_and_files(
    roles: Roles, columns: dict[str, str], *, instruction: str, cases: Sequence[Case]
) -> tuple[Json | str, dict[str, str]]:
    """Give the suite's `variants` and its prompt file. A folder of prompts serves if it can."""
    recorded = [columns.get(column, column) for column in roles.recorded]
    if roles.compares_recorded:
        return {field: {"recorded": field} for field in recorded}, {}
    variant = variant_keys(roles, columns)
    prompt = instruction
    if "user" in variant:
        prompt = variant.pop("user") + "\n\n" + instruction
    files = {}
    cases_have_the_prompt = _all_have_system_turn(cases, variant.get("history")) and not roles.input
    if not cases_have_the_prompt:
        variant["file"] = PROMPT_FILE
        files[PROMPT_FILE] = prompt + "\n"
    if recorded:
        return {"recorded": {"recorded": recorded[0]}, "v1": variant}, files
    if roles.history or roles.turns or roles.attach:
        return {"v1": variant}, files
    return "prompts", files


def _all_have_system_turn(cases: Sequence[Case], history: str | None) -> bool:
    if history is None:
        return False
    for case in cases:
        roles = [turn.role for turn in turns_in(case.get(history))]
        if "system" not in roles:
            return False
    return True


def suite_text(keys: Json, graders: list[Json], form: AnswerForm) -> str:
    """Give the text of suite.yaml. Keys with no value are left out."""
    text = to_yaml({"version": 1} | {key: value for key, value in keys.items() if value})
    text = text.replace("local\n", "local  # small and weak; name your own for real work\n", 1)
    if form.params:
        return text + _label_grader_and_schema(form)
    if graders:
        return text + to_yaml({"graders": graders})
    return text


def _label_grader_and_schema(form: AnswerForm) -> str:
    """Write the labels once, under a YAML anchor to which the schema refers."""
    labels = one_line(form.grader["labels"])
    grader = "".join(f"    {key}: {one_line(value)}\n" for key, value in form.grader.items())
    grader = grader.lstrip().replace(labels, f"&labels {labels}")
    schema = one_line(form.params["schema"]).replace(labels, "*labels")
    return (
        f"graders:\n  - {grader}"
        "# The schema holds the model to those labels. Without it, the model may answer freely.\n"
        f"params:\n  schema: {schema}\n"
    )
