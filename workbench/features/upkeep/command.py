"""The `store` command."""

from typing import Annotated

from typer import Option, Typer

from workbench.terminal.flags import AsJson, Store, SuitePath
from workbench.terminal.output import complain, say_result

app = Typer()


@app.command()
def store(
    suite: SuitePath,
    prune: Annotated[
        float | None,
        Option(
            metavar="DAYS",
            help="Delete the runs older than this, and the old replies that no remaining run uses. "
            "Ratings and each suite's latest run always stay.",
        ),
    ] = None,
    store: Store = None,
    json: AsJson = False,
) -> None:
    """Show the size of the store, or delete old runs from it.

    Examples:
        workbench store my-suite
        workbench store my-suite --prune 30
    """
    from workbench.features.upkeep import storage

    suites_store = storage.Store(suite, store=store)
    if prune is not None:
        complain(f"Before: {suites_store}")
        suites_store.prune(prune)
    say_result(suites_store, json)
