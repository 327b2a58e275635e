"""Hashes the requests of plain prompts without making them, which was most of a stored run."""

from collections.abc import Iterable, Sequence
from itertools import repeat

from workbench.backends.base import hashed_row
from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.core.variant import Variant
from workbench.providers.base import Provider
from workbench.templating.template import template


def is_plain_prompt(variant: Variant) -> bool:
    """Whether its requests differ only in the texts that its templates give."""
    return variant.is_single_call and not variant.history and variant.tools_field is None


class PromptHashes:
    """Gives the hashes of requests for some cases, a variant at a time.

    Variants mostly share the turns that have fields in them, so the last variant's are kept.
    """

    def __init__(self, cases: Sequence[Case]) -> None:
        self._cases = cases
        self._rows: dict[tuple[Message, str], list[str]] = {}  # by turn and syntax

    def of(self, variant: Variant, provider: Provider) -> list[str]:
        """The `request_hash` for each case. The variant must be a plain prompt."""
        turns = [(turn, variant.syntax) for turn in variant.turns]
        self._rows = {key: rows for key, rows in self._rows.items() if key in turns}
        try:
            columns = [self._rows_of(turn, variant) for turn in variant.turns]
        except InputError as error:
            raise variant.place.error(str(error)) from None
        return provider.hashes_of_rows(zip(*columns, strict=True), variant.params)

    def _rows_of(self, turn: Message, variant: Variant) -> Iterable[str]:
        """One turn as each case has it, in the form that is hashed."""
        parsed = template(turn.content, variant.syntax)
        if parsed.is_literal:
            return repeat(hashed_row(turn.role, parsed.text), len(self._cases))
        key = turn, variant.syntax
        if key not in self._rows:
            self._rows[key] = [hashed_row(turn.role, parsed.render(case)) for case in self._cases]
        return self._rows[key]
