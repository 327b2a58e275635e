"""A shop's recorded answers with annotations, and a model that is their writer and judge."""

import json
from pathlib import Path

import workbench as wb
from tests.support.judges import FAIL, PASS, shown
from workbench.core.annotation import Annotation, item_id
from workbench.files.rating_file import add_ratings, read_ratings

DATE = "Promises a date"
FRENCH = "Wrong language"
OUTPUTS = {"d": "It arrives on Friday.", "f": "Bonjour, merci.", "p": "Here is the link."}
NOTES = {"d": "made up a delivery date", "f": "answers in the wrong language"}
RATINGS = Path("ratings.jsonl")


def ids(kind, count):
    return [f"{kind}{number}" for number in range(count)]


def groups(analysis):
    return {mode.name: set(mode.cases) for mode in analysis.modes}


def items_of(suite="."):
    run = wb.run(suite, split="all", max_cost=0, progress=False)
    return {cell.case.id: item_id(cell) for cell in run._cells}


def annotate(said, rater="Ann"):
    """Keep the annotations, given as a verdict, a note and perhaps a mode by case id."""
    items = items_of()
    annotations = [
        Annotation(items[case], rater, verdict, {}, note=note, judges=(), mode="".join(mode))
        for case, (verdict, note, *mode) in said.items()
    ]
    add_ratings(RATINGS, annotations)


def write_cases(rows, keys=""):
    Path("cases.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    Path("suite.yaml").write_text(
        "# The shop\ncases: cases.jsonl  # from production\n"
        f"variants:\n  live: {{recorded: said}}\nratings: ratings.jsonl\n{keys}"
    )


def kept_modes():
    return {(each.item, each.rater): each.mode for each in read_ratings(RATINGS) if each.mode}


class Shop:
    def __init__(self, service):
        self.service = service
        self.model = service.model(price={"input": 1, "output": 1})
        self.criteria = {DATE: "It does not say Friday.", FRENCH: "It does not say Bonjour."}
        service.answer = self.answer

    def write(self, d=12, f=9, p=15, keys="", changes=()):
        """Write so many dates, French answers and passes, and annotate them all."""
        cases = ids("d", d) + ids("f", f) + ids("p", p)
        rows = [{"id": c, "input": f"Question {c}?", "said": OUTPUTS[c[0]]} for c in cases]
        write_cases([row | dict(changes).get(row["id"], {}) for row in rows], keys)
        said = {c: ("fail", f"{NOTES[c[0]]} {c[1:]}") for c in cases if c[0] in NOTES}
        annotate(said | dict.fromkeys(ids("p", p), ("pass", "")))

    def analyze(self, **options):
        return wb.analyze(".", **({"writer": self.model, "progress": False} | options))

    def calls(self, start):
        return [call for call in self.service.calls if call.system.startswith(start)]

    def answer(self, call):
        if call.system.startswith("You check"):
            words = [word for word in ("Friday", "Bonjour", "Monday") if word in call.system]
            return FAIL if any(word in shown(call, "output") for word in words) else PASS
        facts = json.loads(call.user)
        if call.system.startswith("You mend"):
            return json.dumps({"criteria": "It says neither Friday nor Monday."})
        if call.system.startswith("You write"):
            return json.dumps({"criteria": self.criteria[facts["fault"]]})
        modes = {DATE: [], FRENCH: []}
        for failure in facts["failures"]:
            is_date = "date" in str(failure) or "Friday" in str(failure)
            modes[DATE if is_date else FRENCH].append(failure["id"])
        rows = [{"name": name, "description": "Bad.", "items": it} for name, it in modes.items()]
        return json.dumps({"modes": rows})
