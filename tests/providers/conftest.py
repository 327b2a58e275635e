"""Fixtures for the tests of providers."""

import pytest

import workbench as wb
from tests.providers.samples import ONE_CASE


@pytest.fixture
def ask(write_suite, service):
    """Runs one case on a model at the loopback server."""

    def run(api="openai-chat", name="m", price=None, options=None, **keys):
        model_keys = {"price": price} if price else {}
        defaults = {"model": service.model(api, name, **model_keys), "cases": ONE_CASE}
        suite = write_suite(**(defaults | keys))
        return wb.run(suite, **(options or {}))

    return run
