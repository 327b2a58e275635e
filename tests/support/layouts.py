"""Suites as people lay them out: comments anywhere, flow and block styles, anchors and merges."""

from itertools import count

TEXTS = ["no", "007", "1.50", "é 😀", "a: b", "x # y", "it's", "two\nlines", "null", "- z", "[q]"]
GRADERS = [
    {"type": "contains"},
    {"type": "length", "max": "99"},
    {"type": "contains", "value": "[10.00, 'no']", "any": "true"},
    {"type": "exact_match", "ignore_case": "True"},
    {"type": "regex", "pattern": "'^a #b'"},
    {"type": "not_contains", "value": '"sorry"', "weight": "2.0"},
]


class Writer:
    """Its values are YAML already. `comments` has every comment that it wrote."""

    def __init__(self, random):
        self.random, self.comments, self._numbers = random, [], count()
        self._anchors = {}

    def suite(self):
        r = self.random
        cases = [
            {"id": f"c{i}", "input": r.choice(["1.50", "no", "é 😀", "'a #1'"]), "expected": "007"}
            for i in range(r.randint(1, 3))
        ]
        variants = {
            f"v{i + 1}": {"system": f"Prompt {i}.", "params": {"max_tokens": "5"}}
            for i in range(r.randint(1, 2))
        }
        keys = [("model", "local"), ("cases", cases), ("variants", variants)]
        if r.random() < 0.85:
            keys.append(("graders", r.choices(GRADERS, k=r.randint(1, 3))))
        r.shuffle(keys)
        text = r.choice(["", "---\n"]) + self._block(dict(keys), 0) + self._above(0)
        return text.removesuffix(r.choice(["", "\n"]))

    def _comment(self):
        self.comments.append(f"# note {next(self._numbers)}.")
        return self.comments[-1]

    def _beside(self):
        return f"  {self._comment()}\n" if self.random.random() < 0.3 else "\n"

    def _above(self, indent):
        r = self.random
        line = " " * r.choice([0, indent]) + self._comment() + "\n" if r.random() < 0.3 else ""
        return r.choice(["", "", "\n"]) + line

    def _block(self, value, indent):
        pairs = value.items() if isinstance(value, dict) else [(None, item) for item in value]
        return "".join(
            self._above(indent) + " " * indent + self._entry(key, item, indent)
            for key, item in pairs
        )

    def _entry(self, key, value, indent):
        r, lead = self.random, "-" if key is None else f"{key}:"
        if key == "system" and r.random() < 0.5:
            return f"{lead} {r.choice(['|', '>-'])}{self._beside()}{' ' * (indent + 4)}{value}\n"
        if isinstance(value, str) or r.random() < 0.4:
            return f"{lead} {self._flow(value, indent + 2)}{self._beside()}"
        if key is None and r.random() < 0.8:
            (first, item), *rest = self._merged(value).items()
            return f"- {self._entry(first, item, indent + 2)}{self._block(dict(rest), indent + 2)}"
        deeper = indent + r.choice([0, 2] if isinstance(value, list) else [2, 4])
        text = f"{self._beside()}{self._block(value, deeper)}"
        return f"{lead} {self._anchor(value)}".rstrip() + text

    def _flow(self, value, indent):
        r = self.random
        if isinstance(value, str):
            return value
        if repr(value) in self._anchors and r.random() < 0.7:
            return f"*{self._anchors[repr(value)][0]} "
        if isinstance(value, dict):
            parts = [f"{k}: {self._flow(v, indent)}" for k, v in self._merged(value).items()]
        else:
            parts = [self._flow(item, indent) for item in value]
        inside = ", ".join(parts)
        if r.random() < 0.2:
            inside = "\n" + "".join(f"{' ' * indent}{part},{self._beside()}" for part in parts)
            inside += " " * indent
        return self._anchor(value) + (f"{{{inside}}}" if isinstance(value, dict) else f"[{inside}]")

    def _merged(self, value):
        bases = [n for n, v in self._anchors.values() if isinstance(v, dict) and [*v] == [*value]]
        if not bases or self.random.random() < 0.4:
            return value
        return {"<<": f"*{self.random.choice(bases)} ", **dict([*value.items()][:1])} | (
            {} if "id" in value else value
        )

    def _anchor(self, value):
        if self.random.random() < 0.6:
            return ""
        self._anchors[repr(value)] = f"a{next(self._numbers)}", value
        return f"&{self._anchors[repr(value)][0]} "
