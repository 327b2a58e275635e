"""What an accepted baseline can and cannot say about today's cases."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from workbench.features.gate.accepted import Accepted, AcceptedCase, CaseChanges
from workbench.results.matrix import Column
from workbench.suite.suite import Suite
from workbench.usercode.opened_files import OpenedFiles
from workbench.util.formatting import counted

_ADVICE = "Check the results, then run `workbench baseline accept` again."

Naming = Callable[[list[str]], str]  # from case ids to the words that name them in a message


@dataclass(frozen=True, eq=False)
class SinceAccepted:
    """An accepted baseline, and the suite as it is now.

    The baseline's counts guard the cases that are as they were. On the `cases_to_rerun` the
    accepted prompt is run again, which shows how they would have fared only if it `is_exact`.
    """

    accepted: Accepted
    suite: Suite
    opened: OpenedFiles
    is_exact: bool = False

    @cached_property
    def counted(self) -> dict[str, AcceptedCase]:
        """The cases whose accepted counts apply: they were graded, and have not changed since.

        Unless the accepted prompt can speak for them, those that have only gained a note count too.
        """
        cases = self.accepted.unchanged(self.suite)
        if self.changes.changed and not self.is_exact:
            cases |= self.accepted.only_annotated(self.suite)
        return {case_id: case for case_id, case in cases.items() if case.samples}

    @cached_property
    def changes(self) -> CaseChanges:
        return self.accepted.changes(self.suite)

    @cached_property
    def cases_to_rerun(self) -> list[str]:
        """The cases that are new, changed or were flaky."""
        flaky = [case_id for case_id, case in self.counted.items() if case.is_flaky]
        return list(dict.fromkeys([*self.changes.added, *self.changes.changed, *flaky]))

    @cached_property
    def grader_changes(self) -> str:
        return self.accepted.grader_changes(self.suite, self.opened)

    def doubts(
        self, after: Column, before: Column, *, is_covered: bool, named: Naming
    ) -> Iterator[str]:
        """Say why finding no break would not show that there is none.

        `after` has the candidate's results, and `before` the accepted prompt's. The candidate
        `is_covered` if it is also compared with a variant on every case.
        """
        passing = self.accepted.passing
        remaining = [case_id for case_id in passing if case_id in after]
        if ungraded := [case_id for case_id in remaining if after[case_id].status == "ungraded"]:
            yield (
                f"{counted(len(ungraded), 'case')} passed when the baseline was accepted, but no "
                f"grader applies now: {named(ungraded)}. Restore the graders, or run "
                "`workbench baseline accept` again."
            )
        added = sum(after[case_id].status != "ungraded" for case_id in self.changes.added)
        if 2 * (len(remaining) + added) < len(passing):
            yield (
                f"Only {len(remaining):,} of the {counted(len(passing), 'case')} that passed when "
                f"the baseline was accepted could be compared. The rest were removed. {_ADVICE}"
            )
        if not passing and not any(case.passed for case in self.counted.values()):
            yield f"No case passed when the baseline was accepted, so none can get worse. {_ADVICE}"
        if self.grader_changes:
            yield (
                "The graders have changed since the baseline was accepted, so its results cannot "
                f"be compared with today's. {_ADVICE}"
            )
        if failing := self._unexplained_failures(after, before, is_covered):
            yield (
                f"{counted(len(failing), 'new or changed case')} failed, and the accepted baseline "
                f"cannot show whether that is a regression: {named(failing)}. {_ADVICE}"
            )

    def _unexplained_failures(self, after: Column, before: Column, is_covered: bool) -> list[str]:
        """Find the new or changed cases that fail, with no accepted result to say they should."""

        def fails_on_both_sides(case_id: str) -> bool:
            passed_before = case_id in before and before[case_id].status == "pass"
            return after[case_id].status == "fail" and not passed_before

        def passed_when_accepted(case_id: str) -> bool:
            return self.accepted.cases[case_id].passed_majority

        edited = [case_id for case_id in self.changes.changed if case_id not in self.counted]
        failing_edited = [
            case_id
            for case_id in edited
            if fails_on_both_sides(case_id) and passed_when_accepted(case_id)
        ]
        failing_added = [case_id for case_id in self.changes.added if fails_on_both_sides(case_id)]
        # An edit changes an id that is made from a case's fields, so an added case may be a
        # removed one under a new id.
        removed_passes = sum(map(passed_when_accepted, self.changes.removed))
        removed_failures = len(self.changes.removed) - removed_passes
        may_be_known_failures = len(failing_added) <= removed_failures
        is_vouched_for = (self.is_exact or is_covered) and not removed_passes
        is_most_of_suite = 2 * len(failing_added) > len(after)
        if may_be_known_failures or (is_vouched_for and not is_most_of_suite):
            return failing_edited
        return failing_edited + failing_added

    def warnings(self, named: Naming) -> Iterator[str]:
        if self.changes.removed:
            yield f"Cases removed since the baseline was accepted: {named(self.changes.removed)}."
        if self.grader_changes:
            yield f"This has changed in the graders: {self.grader_changes}."
