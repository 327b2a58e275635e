"""Which of the cases' images and PDFs are sent to the writer."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from workbench.core.attachments import LARGEST_ATTACHMENT, Attachment
from workbench.core.case import Case, normalised_inputs
from workbench.core.errors import InputError
from workbench.core.model import Model
from workbench.features.improve.tunable_text import TunableText
from workbench.suite.unread_fields import unread_fields
from workbench.util.formatting import counted
from workbench.util.values import fold

_MOST_FILES = 8  # in one call
_MOST_TOKENS = 60_000
_MOST_FAILED_CALLS = 2  # with files, after which the writer gets only text


class WriterFiles:
    """Picks the files for each call of the writer, and remembers why any were left out."""

    def __init__(self, model: Model, tunable: TunableText) -> None:
        self._model = model
        self._tunable = tunable
        self._refusal = ""  # why the writer did not take a file
        self._failed_calls = 0
        self._over_the_limit: set[str] = set()  # case ids
        self._twins: set[str] = set()

    def of(self, cases: Sequence[Case]) -> dict[str, tuple[Attachment, ...]]:
        """The files of as many of the cases as fit in one call, by case."""
        if self._failed_calls >= _MOST_FAILED_CALLS:
            return {}
        chosen: dict[str, tuple[Attachment, ...]] = {}
        sent: set[Attachment] = set()
        for case in cases:
            files = self._tunable.attachments_of(case)
            if not files or not self._are_taken(files):
                continue
            if self._identity(case) in self._held_out:
                self._twins.add(case.id)
            elif _fit(sent.union(files)):
                sent.update(files)
                chosen[case.id] = files
            elif not _fit(set(files)):
                self._over_the_limit.add(case.id)
        return chosen

    def note_refusal(self, why: str) -> None:
        """A call with files failed, and the same call without them did not."""
        self._failed_calls += 1
        self._refusal = why

    def warnings(self) -> Iterator[str]:
        if self._refusal:
            yield (
                f"The writer did not take the cases' files, and was given their text alone: "
                f"{self._refusal.rstrip('.')}. Name a writer that reads images and PDFs."
            )
        if self._over_the_limit:
            cases = counted(len(self._over_the_limit), "dev case")
            yield f"The files of {cases} were too many or too large to show to the writer."
        if self._twins:
            cases = counted(len(self._twins), "dev case")
            yield f"The writer did not get the files of {cases}: a holdout case has the same files."

    def _are_taken(self, files: Sequence[Attachment]) -> bool:
        provider = self._tunable.job.clients.of(self._model, here=True).provider
        try:
            for file in files:
                provider.check_file(file)
        except InputError as error:
            self._refusal = str(error).partition(". ")[0]
            return False
        return True

    @cached_property
    def _held_out(self) -> set[tuple[str, ...]]:
        return {self._identity(case) for case in self._tunable.holdout}

    @cached_property
    def _fields_to_ignore(self) -> set[str]:
        suite = self._tunable.suite
        names = [name for variant in suite.variants.values() for name in variant.attached_fields]
        return unread_fields(suite) | set(map(fold, names))

    def _identity(self, case: Case) -> tuple[str, ...]:
        """A case's inputs, with its files by their bytes, since a copy may have another name."""
        keys = [file.key for file in self._tunable.attachments_of(case)]
        return (*normalised_inputs(case, self._fields_to_ignore), *keys)


def _fit(files: set[Attachment]) -> bool:
    return (
        len(files) <= _MOST_FILES
        and sum(file.size for file in files) <= LARGEST_ATTACHMENT
        and sum(file.tokens for file in files) <= _MOST_TOKENS
    )
