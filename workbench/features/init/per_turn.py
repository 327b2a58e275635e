"""A conversation whose table has a right answer for each of its turns."""

from collections.abc import Sequence

from workbench.core.case import Case, with_fields
from workbench.features.init.columns import Fields, Roles
from workbench.files.nesting import value_at
from workbench.util.values import Json, data_in, is_blank


def answers_by_turn(roles: Roles, rows: Sequence[Fields]) -> dict[str, str]:
    """Give the suite's `columns` that make a field of each turn's answer.

    There are none unless most rows list as many answers as turns.
    """
    if not (roles.turns and roles.expected):
        return {}
    rows_with_lists = 0
    rows_that_match = 0
    most_answered_turns = 0
    for row in rows:
        turns = data_in(value_at(row, roles.turns))
        answers = data_in(value_at(row, roles.expected))
        if isinstance(turns, list) and isinstance(answers, list) and answers:
            rows_with_lists += 1
            if len(turns) == len(answers):
                rows_that_match += 1
            most_answered_turns = max(most_answered_turns, min(len(turns), len(answers)))
    if 2 * rows_that_match <= rows_with_lists:
        return {}
    return {
        f"{roles.expected}.{index}": f"expected_{index + 1}" for index in range(most_answered_turns)
    }


def turns_as_cases(cases: Sequence[Case], fields: Sequence[str]) -> list[Case]:
    """Make a case of each turn that expects something, from which to tell the grader."""
    turn_cases = []
    for case in cases:
        for name in fields:
            answer = case.get(name)
            if not is_blank(answer):
                turn_cases.append(with_fields(case, expected=answer))
    return turn_cases


def graders_by_turn(grader: Json, fields: Sequence[str]) -> list[Json]:
    """Copy a grader for each turn. `fields` name the turns' answers, in order."""
    graders = []
    for turn, name in enumerate(fields, 1):
        answer = f"{{{{ {name} }}}}"
        if grader["type"] == "judge":
            criteria = "It answers the last turn well, and agrees with any reference."
            graders.append(grader | {"turn": turn, "criteria": criteria, "reference": answer})
        else:
            graders.append(grader | {"turn": turn, "value": answer, "optional": True})
    return graders
