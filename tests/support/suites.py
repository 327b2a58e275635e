"""Cases and suites that tests of several packages start from."""

import workbench as wb
from workbench.templating.prompts import render_prompt


def numbered(count):
    return [{"id": f"c{i}", "input": str(i), "expected": str(i)} for i in range(count)]


OUTPUTS = {"p": "yes", "f": "no", "e": None}


def recorded_suite(extra=(), **columns):
    """Make a suite whose variants pass (p), fail (f) or break (e) on each case in turn.

    `extra` has more fields for some cases, by the case's number.
    """
    cases = []
    for number, letters in enumerate(zip(*columns.values(), strict=True)):
        case = {"id": f"c{number}", "input": f"q{number}", "expected": "yes"}
        case |= {name: OUTPUTS[letter] for name, letter in zip(columns, letters, strict=True)}
        cases.append(case | dict(extra).get(number, {}))
    return wb.Suite(cases=cases, variants={name: {"recorded": name} for name in columns})


TWO = {"v1": "Old.", "v2": "New."}
DOLLAR_A_CALL = {"input": 0, "output": 100_000}


def echo_cases(count, **fields):
    return [{"id": f"c{i}", "input": f"q{i}", "expected": f"q{i}", **fields} for i in range(count)]


def sent(suite, variant=None):
    """Give the text of each case's turns."""
    chosen = suite.variant(variant or suite.baseline)
    return [[turn.content for turn in render_prompt(chosen, case)] for case in suite.cases]


def suite_of(cases, user="{{ input }}", **keys):
    return wb.Suite(cases=cases, variants={"v": {"user": user}}, model="local", **keys)
