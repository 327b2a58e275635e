"""The spans of one trace as a tree, in which one model call may be reported at several levels."""

from collections.abc import Callable, Iterable
from operator import attrgetter

from workbench.traces.records import SUMMARY, ExportedSpan


class SpanTree:
    """A trace's spans, in the order in which they started."""

    def __init__(self, spans: Iterable[ExportedSpan]) -> None:
        self._by_id = {span.id: span for span in spans}
        self.summary = self._by_id.pop(SUMMARY, None)
        self.spans = sorted(self._by_id.values(), key=lambda span: (span.start or 0, span.end or 0))
        self._ancestors: dict[str, list[ExportedSpan]] = {}
        self._wrapper_ids: dict[str, list[str]] = {}
        self._repeats = self._repeated_calls()

    def ancestors(self, span: ExportedSpan) -> list[ExportedSpan]:
        """List a span's parent, that one's parent, and so on. Raises ValueError for a circle."""
        if span.id not in self._ancestors:
            found: list[ExportedSpan] = []
            parent = self._by_id.get(span.parent_id)
            while parent is not None:
                found.append(parent)
                if len(found) > len(self.spans):
                    raise ValueError(f"the span {parent.id} is its own ancestor")
                parent = self._by_id.get(parent.parent_id)
            self._ancestors[span.id] = found
        return self._ancestors[span.id]

    def is_inside_tool(self, span: ExportedSpan) -> bool:
        return any(ancestor.kind == "tool" for ancestor in self.ancestors(span))

    def model_calls(self) -> list[ExportedSpan]:
        """Give one span for each model call: the innermost that has its output, if any has."""
        models = [span for span in self.spans if span.kind == "model"]
        answered = self._innermost([span for span in models if span.outputs is not None])
        if len(answered) == len(models):
            return answered
        answered_ids = {span.id for span in answered}
        calls = []
        for span in self._innermost(models):
            if answered_ids.isdisjoint([span.id, *self._wrappers(span)]):
                calls.append(span)
        return sorted(answered + calls, key=lambda span: span.start or 0)

    def tool_runs(self) -> list[ExportedSpan]:
        """Give one span for each run of a tool."""
        runs = []
        for span in self.spans:
            if span.kind == "tool":
                parent = self._by_id.get(span.parent_id)
                if not (parent and parent.kind == "tool" and parent.name == span.name):
                    runs.append(span)
        return runs

    def total(self, name: str) -> float | None:
        """Add up tokens or cost, counting each once. A span's figure includes its children's."""
        figure: Callable[[ExportedSpan], float | None] = attrgetter(name)
        stated = [span for span in self.spans if figure(span) is not None]
        if name != "cost":
            stated = [span for span in stated if span.kind != "embedding"]
        if not stated:
            return figure(self.summary) if self.summary else None
        return sum(figure(span) or 0 for span in self._innermost(stated))

    def latency_ms(self) -> float | None:
        spans = self.spans or filter(None, [self.summary])
        times = [(span.start, span.end) for span in spans if span.start and span.end]
        if not times:
            return None
        return (max(end for _, end in times) - min(start for start, _ in times)) / 1000

    def _innermost(self, spans: list[ExportedSpan]) -> list[ExportedSpan]:
        """Leave out each span that only reports again what another of them does."""
        if len(spans) < 2:
            return spans
        ids = {span.id for span in spans}
        repeats = {repeat for repeat, first in self._repeats.items() if first in ids}
        for span in spans:
            repeats.update(self._wrappers(span))
        return [span for span in spans if span.id not in repeats]

    def _wrappers(self, span: ExportedSpan) -> list[str]:
        """List the ids of the ancestors whose figures include a span's.

        A model's span may stay open while a tool or another agent runs. Their calls are not its.
        """
        if span.id in self._wrapper_ids:
            return self._wrapper_ids[span.id]
        wrappers = self._wrapper_ids[span.id] = []
        is_beyond_call = False
        for ancestor in self.ancestors(span):
            is_beyond_call = is_beyond_call or ancestor.kind in ("tool", "agent")
            if not (is_beyond_call and ancestor.kind == "model"):
                wrappers.append(ancestor.id)
        return wrappers

    def _repeated_calls(self) -> dict[str, str]:
        """Find the calls that two instrumentations report side by side, by the response's id."""
        repeats = {}
        latest: dict[str, ExportedSpan] = {}
        for span in self.spans:
            if span.kind != "model" or not span.call_id:
                continue
            other = latest.get(span.call_id)
            if other and (span.end or 0) <= (other.end or 0) and other not in self.ancestors(span):
                repeats[span.id] = other.id
            else:
                latest[span.call_id] = span
        return repeats
