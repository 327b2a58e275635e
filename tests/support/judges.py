"""A judge's answers, and what it was shown."""

import json
import re

import workbench as wb

PASS = json.dumps({"reason": "because", "verdict": "pass"})
FAIL = json.dumps({"reason": "because", "verdict": "fail"})
JUDGE = {"type": "judge", "criteria": "Is kind."}


def score(value, **more):
    return json.dumps({"reason": "because", "score": value, **more})


def shown(call, name):
    """Give the text that a judge was given between the tags of this name."""
    return re.search(rf"<({name}(?:-\w+)?)>\n(.*)\n</\1>", call.user, re.DOTALL)[2]


def recorded(service, graders, api="openai-chat", keys=(), **outputs):
    """Make a suite with a judge. Each of `outputs` is a variant, with an output for each case."""
    cases = []
    for number, row in enumerate(zip(*outputs.values(), strict=True)):
        by_variant = dict(zip(outputs, row, strict=True))
        cases.append({"id": f"c{number}", "input": f"q{number}", **by_variant})
    judge = service.model(api, price={"input": 1, "output": 1})
    variants = {name: {"recorded": name} for name in outputs}
    return wb.Suite(cases=cases, variants=variants, graders=graders, judge=judge, **dict(keys))
