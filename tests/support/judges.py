"""A judge's answers, and what it was shown."""

import json
import re

import workbench as wb

PASS, FAIL = (json.dumps({"reason": "because", "verdict": word}) for word in ("pass", "fail"))
JUDGE = {"type": "judge", "criteria": "Is kind."}


def score(value, **more):
    return json.dumps({"reason": "because", "score": value, **more})


def shown(call, name):
    """The text that a judge was given between the tags of this name."""
    return re.search(rf"<({name}(?:-\w+)?)>\n(.*)\n</\1>", call.user, re.DOTALL)[2]


def recorded(service, graders, api="openai-chat", keys=(), **outputs):
    cases = [
        {"id": f"c{i}", "input": f"q{i}", **dict(zip(outputs, row, strict=True))}
        for i, row in enumerate(zip(*outputs.values(), strict=True))
    ]
    judge = service.model(api, price={"input": 1, "output": 1})
    variants = {name: {"recorded": name} for name in outputs}
    return wb.Suite(cases=cases, variants=variants, graders=graders, judge=judge, **dict(keys))
