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
    """Writes a random suite in a random layout. `comments` has every comment that it wrote.

    The texts within the suite are YAML already, and are written as they are.
    """

    def __init__(self, random):
        self.random = random
        self.comments = []
        self._numbers = count()
        self._anchor_names = {}  # by the repr of the anchored value
        self._anchored = {}  # the values themselves, by the same key

    def suite(self):
        random = self.random
        cases = []
        for number in range(random.randint(1, 3)):
            text = random.choice(["1.50", "no", "é 😀", "'a #1'"])
            cases.append({"id": f"c{number}", "input": text, "expected": "007"})
        variants = {
            f"v{number + 1}": {"system": f"Prompt {number}.", "params": {"max_tokens": "5"}}
            for number in range(random.randint(1, 2))
        }
        keys = [("model", "local"), ("cases", cases), ("variants", variants)]
        if self._by_chance(0.85):
            keys.append(("graders", random.choices(GRADERS, k=random.randint(1, 3))))
        random.shuffle(keys)
        text = random.choice(["", "---\n"]) + self._block(dict(keys), 0) + self._lines_above(0)
        return text.removesuffix(random.choice(["", "\n"]))

    def _by_chance(self, probability):
        return self.random.random() < probability

    def _comment(self):
        self.comments.append(f"# note {next(self._numbers)}.")
        return self.comments[-1]

    def _line_end(self):
        if self._by_chance(0.3):
            return f"  {self._comment()}\n"
        return "\n"

    def _lines_above(self, indent):
        """Maybe write an empty line, and maybe a comment."""
        comment = ""
        if self._by_chance(0.3):
            margin = " " * self.random.choice([0, indent])
            comment = f"{margin}{self._comment()}\n"
        return self.random.choice(["", "", "\n"]) + comment

    def _block(self, value, indent):
        """Write a mapping or a list in block style."""
        entries = value.items() if isinstance(value, dict) else [(None, item) for item in value]
        text = ""
        for key, item in entries:
            text += self._lines_above(indent) + " " * indent + self._entry(key, item, indent)
        return text

    def _entry(self, key, value, indent):
        """Write a key with its value, or an item of a list if `key` is None."""
        lead = "-" if key is None else f"{key}:"
        if key == "system" and self._by_chance(0.5):
            style = self.random.choice(["|", ">-"])
            return f"{lead} {style}{self._line_end()}{' ' * (indent + 4)}{value}\n"
        if isinstance(value, str) or self._by_chance(0.4):
            return f"{lead} {self._flow(value, indent + 2)}{self._line_end()}"
        if key is None and self._by_chance(0.8):  # a mapping that starts on the dash's line
            (first_key, first_value), *rest = self._maybe_merged(value).items()
            first = self._entry(first_key, first_value, indent + 2)
            return f"- {first}{self._block(dict(rest), indent + 2)}"
        steps = [0, 2] if isinstance(value, list) else [2, 4]
        deeper = indent + self.random.choice(steps)
        below = self._line_end() + self._block(value, deeper)
        return f"{lead} {self._maybe_anchor(value)}".rstrip() + below

    def _flow(self, value, indent):
        """Write a value in flow style, or as an alias of an equal one."""
        if isinstance(value, str):
            return value
        if repr(value) in self._anchor_names and self._by_chance(0.7):
            return f"*{self._anchor_names[repr(value)]} "
        if isinstance(value, dict):
            entries = self._maybe_merged(value).items()
            parts = [f"{key}: {self._flow(item, indent)}" for key, item in entries]
        else:
            parts = [self._flow(item, indent) for item in value]
        inside = ", ".join(parts)
        if self._by_chance(0.2):
            margin = " " * indent
            lines = [f"{margin}{part},{self._line_end()}" for part in parts]
            inside = "\n" + "".join(lines) + margin
        anchor = self._maybe_anchor(value)
        if isinstance(value, dict):
            return anchor + "{" + inside + "}"
        return anchor + "[" + inside + "]"

    def _maybe_merged(self, mapping):
        """Maybe base a mapping, with `<<`, on an anchored one that has the same keys."""
        bases = [
            self._anchor_names[key]
            for key, anchored in self._anchored.items()
            if isinstance(anchored, dict) and list(anchored) == list(mapping)
        ]
        if not bases or self._by_chance(0.4):
            return mapping
        merge = {"<<": f"*{self.random.choice(bases)} "}
        if "id" in mapping:  # a case inherits all but its id
            return merge | {"id": mapping["id"]}
        return merge | mapping

    def _maybe_anchor(self, value):
        if self._by_chance(0.6):
            return ""
        name = f"a{next(self._numbers)}"
        self._anchor_names[repr(value)] = name
        self._anchored[repr(value)] = value
        return f"&{name} "
