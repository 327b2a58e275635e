"""Failure modes while they are being filled."""

from collections.abc import Iterable
from dataclasses import replace

from workbench.features.analyze.modes import FailureMode, NamedBy
from workbench.features.analyze.outputs import AnnotatedOutput
from workbench.util.values import fold


class OpenModes:
    """The modes found so far. Names that differ only in letter case or spacing are one mode."""

    def __init__(self) -> None:
        self._modes: dict[str, FailureMode] = {}
        self._outputs: dict[str, list[AnnotatedOutput]] = {}

    def __contains__(self, name: str) -> bool:
        return fold(name) in self._modes

    def add(
        self,
        name: str,
        outputs: Iterable[AnnotatedOutput],
        *,
        description: str = "",
        named_by: NamedBy = "text",
    ) -> None:
        """Put outputs into a mode. One that exists keeps its name, and any description."""
        key = fold(name)
        mode = self._modes.setdefault(key, FailureMode(name, description, named_by))
        if description and not mode.description:
            self._modes[key] = replace(mode, description=description)
        self._outputs.setdefault(key, []).extend(outputs)

    @property
    def modes(self) -> list[FailureMode]:
        return [
            replace(mode, outputs=tuple(self._outputs[key])) for key, mode in self._modes.items()
        ]
