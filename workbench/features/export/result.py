"""The result of an export, or of its check."""

import json
from dataclasses import dataclass
from pathlib import Path

from workbench.runtime import Prompt
from workbench.util.values import Json


@dataclass(frozen=True, repr=False)
class Exported:
    """The result of `export`. After a check, it is false if the file differs from the variant.

    Attributes:
        text: The variant as JSON.
        path: The file that was written or checked, or None if you named no file.
        differences: After a check, one text for each way in which the file differs.

    Example:
        exported = wb.export("my-suite", "v2")
        print(exported.prompt.render(input="Where is my parcel?"))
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
        """Return the result as the dict that `workbench export --json` prints."""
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
            advice = "To update the file, edit the suite, run the gate, and export again."
            return "\n".join([f"{self.path} does not match {name}.", *self.differences, advice])
        if self.path is None:
            return self.text.rstrip()
        if self._is_check:
            return f"{self.path} matches {name}."
        return f"Wrote {name} to {self.path}."
