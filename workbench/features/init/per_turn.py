"""A conversation whose table has a right answer for each of its turns."""

from collections.abc import Sequence

from workbench.core.case import Case, with_fields
from workbench.features.init.columns import Fields, Roles
from workbench.files.nesting import value_at
from workbench.util.values import Json, data_in, is_blank


def answers_by_turn(roles: Roles, rows: Sequence[Fields]) -> dict[str, str]:
    """The `columns` that give each turn's answer a field. There are none for a lone answer."""
    if not (roles.turns and roles.expected):
        return {}
    pairs = [[data_in(value_at(row, n)) for n in (roles.turns, roles.expected)] for row in rows]
    sizes = [
        (len(turns), len(answers))
        for turns, answers in pairs
        if isinstance(turns, list) and isinstance(answers, list) and answers
    ]
    if not sizes or 2 * sum(turns == answers for turns, answers in sizes) <= len(sizes):
        return {}
    most = max(min(size) for size in sizes)
    return {f"{roles.expected}.{index}": f"expected_{index + 1}" for index in range(most)}


def turns_as_cases(cases: Sequence[Case], fields: Sequence[str]) -> list[Case]:
    """A case for each turn that expects something, from which to tell the grader."""
    answers = ((case, case.get(name)) for case in cases for name in fields)
    return [with_fields(case, expected=value) for case, value in answers if not is_blank(value)]


def graders_by_turn(grader: Json, fields: Sequence[str]) -> list[Json]:
    graders = []
    for turn, name in enumerate(fields, 1):
        answer = f"{{{{ {name} }}}}"
        if grader["type"] == "judge":
            criteria = "It answers the last turn well, and agrees with any reference."
            graders.append(grader | {"turn": turn, "criteria": criteria, "reference": answer})
        else:
            graders.append(grader | {"turn": turn, "value": answer, "optional": True})
    return graders
