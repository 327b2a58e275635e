"""Three scripted models for the guide: a good one, one that needs two more rules, and a poor one.

The good one is also the writer. It adds the rule that the first failing case needs.
"""

import json
import re

from tests.support.service import Raw, completed

TEAMS = {
    "billing": ("charged", "invoice", "money back"),
    "shipping": ("arrive", "courier", "address"),
    "account": ("password", "sign in", "profile"),
    "technical": ("crashes", "blank", "freezes"),
}
# By the words that mislead a small model: its wrong answer, and the rule that corrects it.
TRAPS = {
    "money back": ("shipping", "A request for a refund is billing, even if it mentions a parcel."),
    "address": ("account", "A change to where an order goes is shipping."),
}


def team_for(model, system, message):
    team = next(name for name, words in TEAMS.items() if any(word in message for word in words))
    if model == "gpt-5":
        return team
    if model == "gpt-5-nano" and team == "technical":
        return "account"
    for words, (wrong_team, rule) in TRAPS.items():
        if words in message and rule not in system:
            return wrong_team
    return team


def rewrite(question):
    prompt, facts = re.match("<prompt>(.*)</prompt>(.*)", question, re.S).groups()
    case = json.loads(facts)["cases"][0]
    wrong_team, rule = next(trap for words, trap in TRAPS.items() if words in case["input"])
    reason = f"The model sends some {case['expected']} messages to {wrong_team}."
    return json.dumps({"reason": reason, "system": f"{prompt} {rule}"})


def answer(call):
    model = call.body["model"]
    if call.user.startswith("<prompt>"):
        text = rewrite(call.user)
    else:
        text = team_for(model, call.system, call.user)
    body = completed(call.path, text, model)
    body["usage"] = {"input_tokens": len(call.system + call.user) // 4, "output_tokens": 40}
    return Raw(body)
