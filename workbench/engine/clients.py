"""A job's clients: one for each model and each app that it calls."""

from typing import Any

from workbench.backends.app import AnyRequest, AppBackend, AppRequest, Callee
from workbench.core.errors import InputError
from workbench.core.model import Model
from workbench.engine.app_client import AppClient
from workbench.engine.client import Client, JobControls
from workbench.engine.cluster import Cluster, OnCluster
from workbench.engine.model_client import ModelClient
from workbench.engine.sharing import Sharing
from workbench.providers import provider_for
from workbench.providers.base import Provider
from workbench.providers.batches import batch_api
from workbench.store import Database


class Clients:
    """Makes each client when it is first needed, and closes them all at the end."""

    def __init__(self, database: Database, controls: JobControls) -> None:
        dask = controls.settings.dask
        self.cluster = None if dask is None else Cluster(dask)
        self._database = database
        self._controls = controls
        self._models: dict[tuple[Model, bool], ModelClient] = {}
        self._apps: dict[AppBackend, AppClient] = {}
        self._sharing: dict[Callee, Sharing] = {}

    def of(self, model: Model, here: bool = False) -> ModelClient:
        """A model's client. `here` keeps its calls off any cluster."""
        key = model, here and self.cluster is not None
        client = self._models.get(key)
        if client is None:
            client = self._models[key] = ModelClient(self._provider(model, here), self._controls)
        client.rate_limiter.obey(model.limits)
        return client

    def of_app(self, backend: AppBackend) -> AppClient:
        client = self._apps.get(backend)
        if client is None:
            client = self._apps[backend] = AppClient(backend, self._controls)
        client.rate_limiter.obey(backend.app.limits)
        return client

    def of_callee(self, callee: Callee) -> Client[Any]:
        return self.of(callee) if isinstance(callee, Model) else self.of_app(callee)

    def sharing(self, callee: Callee) -> Sharing:
        if callee not in self._sharing:
            backend = self.of_callee(callee).backend
            self._sharing[callee] = Sharing(backend, self._database, self._controls)
        return self._sharing[callee]

    def check_access(self, callee: Callee) -> None:
        """Raise InputError if a call would lack its key, or the price that a cap needs."""
        if _is_only_named(callee):
            raise InputError(f"a past run cannot call {callee}. Run the suite that it came from.")
        self.of_callee(callee).backend.check_access()
        if isinstance(callee, Model) and self._controls.spending.cap:
            self._check_price(callee)

    def check_files(self, request: AnyRequest) -> None:
        """Raise InputError for an attachment that the model cannot take. An app takes any."""
        if isinstance(request, AppRequest):
            return
        for file in (file for turn in request.messages for file in turn.attachments):
            try:
                self.of(request.model, here=True).provider.check_file(file)
            except InputError as error:
                raise request.model.place.error(str(error)) from None

    async def close(self) -> None:
        clients: list[Client[Any]] = [*self._models.values(), *self._apps.values()]
        for client in clients:
            await client.close()
        if self.cluster is not None:
            await self.cluster.close()

    def _provider(self, model: Model, here: bool) -> Provider:
        provider = provider_for(model)
        settings = self._controls.settings
        is_batched = settings.batch and batch_api(provider)
        if self.cluster is None or here or is_batched or not provider.supports_dask:
            return provider
        return OnCluster(provider, self.cluster, settings.timeout)

    def _check_price(self, model: Model) -> None:
        provider = self.of(model).provider
        if not provider.states_cost and provider.quote(1, 1) is None:
            example = "price: {input: 2.5, output: 15}"
            if model.is_captured:
                example = f"add `{example}` to the variant"
            else:
                example = f'{{id: "{model}", {example}}}'
            raise model.place.error(
                f"a cost cap needs the price of {model}, which is not known. Give it in dollars "
                f"per million tokens: {example}."
            )


def _is_only_named(callee: Callee) -> bool:
    """Whether it comes from a past run, which kept its name and nothing to call."""
    if isinstance(callee, Model):
        return callee.only_named
    return not (callee.app.http or callee.app.code.function)
