"""Notices that a model's name has come to stand for another model, as an alias does."""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import TypeVar

from workbench.core.model import Model
from workbench.core.reply import Sample
from workbench.util.formatting import listed

T = TypeVar("T")

MOST_RESTARTS = 2  # of one piece of work, after a model has been replaced
_MOST_BY_CHANCE = 10  # replies before a service that mixes two models shows its second
_MOST_MODELS = 4  # behind one name; with more, the service picks one for each call


class ServedModels:
    """The models that a service says gave a job's replies, for each name that it was asked for."""

    def __init__(self) -> None:
        self.is_watching = False
        self.notes: list[str] = []
        self._served: dict[Model, dict[int, str]] = defaultdict(dict)  # by the reply's id
        self._replaced: dict[str, int] = {}  # each with the id of its last reply that is stale

    def note(self, model: Model, sample: Sample) -> None:
        if self.is_watching and sample.id and sample.reply.model and model.function is None:
            name = Model(model.provider, model.name, model.base_url)
            self._served[name][sample.id] = sample.reply.model

    def is_stale(self, sample: Sample) -> bool:
        return (sample.id or 0) <= self._replaced.get(sample.reply.model or "", -1)

    async def on_current_models(self, work: Callable[[], Awaitable[T]]) -> T:
        """Do work that compares replies. If some came from a replaced model, do it over."""
        self.is_watching = True
        for _ in range(MOST_RESTARTS):
            result = await work()
            if not self.set_aside_replaced():
                return result
        return await work()

    def set_aside_replaced(self) -> bool:
        """Make the replies of each model that has been replaced stale. Says if there were any."""
        found = False
        for model, by_id in self._served.items():
            names = [by_id[reply_id] for reply_id in sorted(by_id)]
            if earlier := _replaced(names):
                self._replaced |= dict.fromkeys(earlier, max(by_id))
                self.notes.append(
                    f"{model} is no longer served by {listed(earlier)}, so the older replies were "
                    "sampled again."
                )
                found = True
        if found:
            self._served.clear()
        return found


def _replaced(names: list[str]) -> list[str]:
    """Of the models that gave a series of replies, those that another has taken over from.

    >>> _replaced(["a", "a", "b", "b"]), _replaced(["a", "b", "a", "b"])
    (['a'], [])
    """
    *earlier, newest = dict.fromkeys(names)
    if not earlier or len(earlier) >= _MOST_MODELS:
        return []
    start = names.index(newest)
    share = names[start:].count(newest) / len(names[start:])
    is_phased_in = start > _MOST_BY_CHANCE and share >= 0.25
    return earlier if share == 1 or is_phased_in else []
