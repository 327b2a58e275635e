"""The result of an export, or of its check."""

import json
from dataclasses import dataclass
from pathlib import Path

from workbench.runtime import Prompt
from workbench.util.values import Json


@dataclass(frozen=True, repr=False)
class Exported:
    """A variant as JSON `text`, and the file that was written or checked.

    After a check, `differences` says how the file differs, and the result is false if it does.
    """

    text: str
    path: Path | None = None
    differences: tuple[str, ...] = ()
    _is_check: bool = False

    @property
    def prompt(self) -> Prompt:
        """The prompt, as `workbench.runtime.load` gives it."""
        return Prompt(json.loads(self.text))

    def __bool__(self) -> bool:
        return not self.differences

    def to_dict(self) -> Json:
        """What `--json` prints."""
        prompt = self.prompt
        return {
            "variant": prompt.variant,
            "version": prompt.version,
            "path": self.path and str(self.path),
            "differences": list(self.differences),
        }

    def __repr__(self) -> str:
        prompt = self.prompt
        name = f"{prompt.variant} (version {prompt.version})"
        if self.differences:
            advice = "Make any change in the suite, gate it, and export it again."
            return "\n".join([f"{self.path} is not {name}.", *self.differences, advice])
        if self.path is None:
            return self.text.rstrip()
        if self._is_check:
            return f"{self.path} is {name}."
        return f"Wrote {name} to {self.path}."
