"""The grader that runs an answer's SQL, and compares its rows with the expected query's."""

import asyncio
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Annotated, ClassVar, NamedTuple

from pydantic import Field, PositiveFloat, PositiveInt

from workbench.core.case import Case
from workbench.core.errors import CannotGrade, InputError, Place
from workbench.core.grade import Grade, no_answer
from workbench.graders.answers import accepted
from workbench.graders.attempt import Attempt
from workbench.graders.base import Context, Typed, ValueGrader, check_texts
from workbench.graders.sql_database import (
    DatabaseCopy,
    QueryFailed,
    QueryLimits,
    QueryResult,
    copy_of,
)
from workbench.graders.sql_rows import (
    order_difference,
    row_difference,
    tie_boundaries,
    without_rounding,
)
from workbench.graders.sql_text import Sorting, query_in, sorting_of
from workbench.templating.template import template
from workbench.util.formatting import counted
from workbench.util.project import project_of
from workbench.util.values import encodable, quote, shorten

_THREADS = ThreadPoolExecutor(4, "sql")  # few, since each may hold a large result


class ExpectedQueries(NamedTuple):
    """The queries that one case accepts, and the database that they run on."""

    database: DatabaseCopy
    queries: list[str]


class SameRows(ValueGrader):
    """Passes when the answer's SQL query returns the same rows as the expected query.

    Both queries run on a read-only copy of a SQLite file. The order of the rows matters only if the
    expected query has an `ORDER BY`. The names of the columns do not matter.

    Example:
        {type: sql, database: shop.db}
    """

    value: Typed = Field(
        default=None,
        description=(
            "A query that returns the right rows, or a list of such queries. By default it is the "
            "case's `expected`."
        ),
        examples=["SELECT max(price) FROM items"],
    )
    database: Annotated[str, Field(min_length=1)] = Field(
        description=(
            "The path of the SQLite file, relative to the suite. To give each case its own file, "
            "use a field, as in `dbs/{{ db_id }}.sqlite`."
        ),
        examples=["shop.db"],
    )
    timeout: PositiveFloat = Field(
        default=5,
        description="How many seconds of processor time a query may take. A slower answer fails.",
        examples=[30],
    )
    max_rows: PositiveInt = Field(
        default=100_000,
        description="How many rows a query may return. An answer that returns more fails.",
        examples=[1000],
    )

    value_hint: ClassVar[str] = "a query that gives the right rows"

    _folder: Path = Path()

    @property
    def waits(self) -> bool:
        return True

    @property
    def _limits(self) -> QueryLimits:
        return QueryLimits(self.timeout, self.max_rows)

    @property
    def _is_per_case(self) -> bool:
        parsed = template(self.database, self._syntax)
        return bool(parsed.required | parsed.optional)

    def prepare(self, place: Place, context: Context) -> None:
        super().prepare(place, context)
        self._folder = context.functions.home
        if not self._is_per_case:
            copy_of(self._path(self.render(self.database, Case("", {}))))

    def case_workings(self, cases: Sequence[Case]) -> Iterator[tuple[str, str]]:
        for name in self._database_names(cases):
            with suppress(InputError):  # which `bind` reports
                yield f"the database {name}", copy_of(self._path(name)).content_hash

    def case_files(self, cases: Sequence[Case]) -> set[Path]:
        return set(map(self._path, self._database_names(cases)))

    def _database_names(self, cases: Sequence[Case]) -> set[str]:
        names = set()
        for case in cases if self._is_per_case else [Case("", {})]:
            with suppress(InputError):
                names.add(self._database_name(case))
        return names

    def _path(self, name: str) -> Path:
        return self._folder / Path(name).expanduser()

    def _database_name(self, case: Case) -> str:
        """Give this case's database. A table may come from anywhere, so it names no private one."""
        name = self.render(self.database, case).strip()
        is_own = any(part is self for grader in case.graders for part in grader.parts)
        if case.from_table and (is_own or self._is_per_case):
            written_folder = "" if is_own else self.database.partition("{")[0].rpartition("/")[0]
            folders = (project_of(self._folder), self._path(written_folder))
            if not any(_is_visible_in(self._path(name), folder) for folder in folders):
                raise InputError(
                    f"a case file cannot name the database {quote(name)}, which is hidden or "
                    "outside the project. Move it, or write its folder in the suite's `database`."
                )
        return name

    def convert(self, value: object) -> list[str]:
        check_texts(value, "the value")
        queries = [query_in(text) for text in accepted(value)]
        if not all(queries):
            raise InputError(f"the value is empty. Give {self.value_hint}.")
        return queries

    def bind(self, case: Case) -> ExpectedQueries:
        queries = super().bind(case)
        try:
            name = self._database_name(case)
            database = copy_of(self._path(name))
            for query in queries:
                database.check(query, self._limits)
        except InputError as error:
            raise self.misfit(case, str(error)) from None
        except QueryFailed as error:
            problem = f"the expected query fails on {name}: {quote(str(error), 200)}. Correct it."
            raise self.misfit(case, problem) from None
        return ExpectedQueries(database, queries)

    async def grade(self, attempt: Attempt, value: ExpectedQueries) -> Grade:
        stop = threading.Event()
        comparison = _Comparison(value, self._limits, stop)
        try:
            return await asyncio.wrap_future(_THREADS.submit(comparison.grade, attempt.answer))
        finally:
            stop.set()


def _is_visible_in(path: Path, folder: Path) -> bool:
    path = path.resolve()
    folder = folder.resolve()
    if not path.is_relative_to(folder):
        return False
    return not any(part.startswith(".") for part in path.relative_to(folder).parts)


class _Comparison(NamedTuple):
    """The work of grading one answer, which runs on a thread."""

    expected: ExpectedQueries
    limits: QueryLimits
    stop: threading.Event

    def grade(self, answer: str) -> Grade:
        query = query_in(answer)
        if not query:
            return no_answer()
        try:
            got = self._run(query)
        except QueryFailed as error:
            return Grade(False, reason=f"the query failed: {encodable(shorten(str(error), 300))}")
        try:
            differences = [self._difference(wanted, got) for wanted in self.expected.queries]
        except QueryFailed as error:
            raise CannotGrade(f"the expected query failed: {error}") from None
        if all(differences):
            return Grade(False, reason=differences[0])
        return Grade(True, reason=f"the same {counted(len(got.rows), 'row')}")

    def _run(self, query: str) -> QueryResult:
        return self.expected.database.run(query, self.limits, self.stop)

    def _difference(self, query: str, got: QueryResult) -> str:
        """Say how a result differs from this query's, or give an empty text."""
        wanted = self._run(query)
        if got.columns != wanted.columns:
            return f"{counted(got.columns, 'column')}, expected {wanted.columns}"
        wanted_rows, got_rows = without_rounding(wanted.rows, got.rows)
        if wanted_rows == got_rows:
            return ""
        difference = row_difference(wanted_rows, got_rows)
        sorting = sorting_of(query)
        if difference or sorting is None:
            return difference
        return order_difference(wanted_rows, got_rows, self._boundaries(sorting, wanted))

    def _boundaries(self, sorting: Sorting, wanted: QueryResult) -> Sequence[int]:
        """Give the positions between the runs of rows that tie in the expected query."""
        ascending = self._run(sorting.with_ties_broken(wanted.columns, "ASC")).rows
        descending = self._run(sorting.with_ties_broken(wanted.columns, "DESC")).rows
        if sorting.skips_rows and Counter(ascending) != Counter(descending):
            return range(len(wanted.rows) + 1)  # the offset may cut a run, so none can be told
        return tie_boundaries(ascending, descending)
