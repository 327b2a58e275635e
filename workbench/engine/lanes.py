"""A job's lanes: one for each model that it calls."""

from workbench.core.errors import InputError
from workbench.core.model import Model, Request
from workbench.engine.cluster import Cluster, OnCluster
from workbench.engine.halt import Halt
from workbench.engine.lane import Lane
from workbench.engine.progress import Progress
from workbench.engine.settings import Settings
from workbench.engine.sharing import Sharing
from workbench.engine.spending import Spending
from workbench.providers import provider_for
from workbench.providers.batches import batch_api
from workbench.store import Database


class Lanes:
    def __init__(
        self,
        database: Database,
        settings: Settings,
        halt: Halt,
        progress: Progress,
        spending: Spending,
    ) -> None:
        self.cluster = None if settings.dask is None else Cluster(settings.dask)
        self._database, self._settings, self._halt = database, settings, halt
        self._progress, self._spending = progress, spending
        self._lanes: dict[tuple[Model, bool], Lane] = {}
        self._sharing: dict[Model, Sharing] = {}

    def of(self, model: Model, here: bool = False) -> Lane:
        """`here` keeps its calls off any cluster."""
        key, settings = (model, here and self.cluster is not None), self._settings
        if (lane := self._lanes.get(key)) is None:
            provider = provider_for(model)
            stays = here or not provider.travels or (settings.batch and batch_api(provider))
            if self.cluster and not stays:
                provider = OnCluster(provider, self.cluster, settings.timeout)
            lane = Lane(provider, settings, self._halt, self._progress, self._spending)
            self._lanes[key] = lane
        if any(model.limits):
            lane.pace.obey(model.limits)
        return lane

    def sharing(self, model: Model) -> Sharing:
        if (found := self._sharing.get(model)) is None:
            with_whom = self._database, self._settings, self._halt, self._progress
            found = self._sharing[model] = Sharing(self.of(model).provider, *with_whom)
        return found

    def check_access(self, model: Model) -> None:
        """Raise InputError if a call would lack its key, or the price that a cap needs."""
        if model.only_named:
            raise InputError(f"a past run cannot call {model}. Run the suite that it came from.")
        provider = self.of(model).provider
        provider.check_access()
        needs_price = self._spending.cap and not (provider.bills_itself or provider.states_cost)
        if needs_price and provider.quote(1, 1) is None:
            raise model.place.error(
                f"a cost cap needs the price of {model}, which is not known. Give it in dollars "
                f'per million tokens: {{id: "{model}", price: {{input: 2.5, output: 15}}}}.'
            )

    def check_files(self, request: Request) -> None:
        for file in (file for turn in request.messages for file in turn.attachments):
            try:
                self.of(request.model, here=True).provider.check_file(file)
            except InputError as error:
                raise request.model.place.error(str(error)) from None

    async def close(self) -> None:
        for lane in self._lanes.values():
            await lane.close()
        if self.cluster is not None:
            await self.cluster.close()
