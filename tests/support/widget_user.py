"""Sends the workbench's widget what the browser would, with no browser."""

import json

import workbench as wb


class User:
    """A user of the live workbench, who reads its views and does its actions."""

    def __init__(self, suite=".", **options):
        self.bench = wb.Workbench(suite, retries=0, **options)

    def act(self, name, /, **args):
        """Do an action and wait for any work that it starts. Give the problem shown, if any."""
        request = {"id": "", "action": {"name": name, "args": args}, "views": {}}
        outcome = self.bench.widget.answer(request)["outcome"]
        self.bench.wait()
        return outcome.get("problem") or self.view("header")["trouble"]

    def view(self, name, /, **args):
        views = {"": {"name": name, "args": args, "digest": ""}}
        drawn = self.bench.widget.answer({"id": "", "action": None, "views": views})["views"][""]
        assert "problem" not in drawn, drawn["problem"]
        return json.loads(drawn["text"])

    def gate(self):
        """Check the gate, and give the verdict with its details."""
        assert self.act("gate.check") == ""
        return self.view("verdict")["details_html"]
