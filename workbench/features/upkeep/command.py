"""The `store` command."""

from typing import Annotated

from typer import Option, Typer

from workbench.terminal.flags import EVALUATE, AsJson, Store, SuitePath
from workbench.terminal.output import complain, say_result

app = Typer()


@app.command(rich_help_panel=EVALUATE)
def store(
    suite: SuitePath,
    prune: Annotated[
        float | None,
        Option(metavar="DAYS", help="Delete older runs, and older replies that no run uses."),
    ] = None,
    store: Store = None,
    json: AsJson = False,
) -> None:
    """Show the store's size, or prune it. Ratings and each suite's latest run always stay."""
    from workbench.features.upkeep import storage

    suites_store = storage.Store(suite, store=store)
    if prune is not None:
        complain(f"Before: {suites_store}")
        suites_store.prune(prune)
    say_result(suites_store, json)
