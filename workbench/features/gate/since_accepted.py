"""What an accepted baseline can and cannot say about today's cases."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from workbench.features.gate.accepted import Accepted, AcceptedCase, CaseChanges
from workbench.results.matrix import Column
from workbench.suite.suite import Suite
from workbench.usercode.opened_files import OpenedFiles
from workbench.util.formatting import counted

AGAIN = "Check the results, then run `workbench baseline accept` again."

Naming = Callable[[list[str]], str]


@dataclass(frozen=True, eq=False)
class SinceAccepted:
    """An accepted baseline, and the suite as it is now.

    Its counts guard the cases that are as they were. For the `unsure` ones the accepted prompt is
    run again, which shows how they would have fared only if that prompt `is_exact`.
    """

    accepted: Accepted
    suite: Suite
    opened: OpenedFiles
    is_exact: bool = False

    @cached_property
    def counted(self) -> dict[str, AcceptedCase]:
        """The cases that were graded then, and have not been changed since.

        Unless the accepted prompt can speak for them, those that have only gained a note count too.
        """
        cases = self.accepted.unchanged(self.suite)
        if self.changes.changed and not self.is_exact:
            cases |= self.accepted.only_annotated(self.suite)
        return {case_id: then for case_id, then in cases.items() if then.samples}

    @cached_property
    def changes(self) -> CaseChanges:
        return self.accepted.changes(self.suite)

    @cached_property
    def unsure(self) -> list[str]:
        """The cases that are new, changed or were flaky."""
        flaky = [c for c, then in self.counted.items() if 0 < then.passed < then.samples]
        return list(dict.fromkeys([*self.changes.added, *self.changes.changed, *flaky]))

    @cached_property
    def grader_changes(self) -> str:
        return self.accepted.grader_changes(self.suite, self.opened)

    def doubts(self, now: Column, before: Column, is_covered: bool, named: Naming) -> Iterator[str]:
        """Why finding no break would not show that there is none.

        `now` has the candidate's results, and `before` the accepted prompt's. The candidate
        `is_covered` if it is also held against a variant on every case.
        """
        passing = self.accepted.passing
        if lost := [c for c in passing if c in now and now[c].status == "ungraded"]:
            yield (
                f"{counted(len(lost), 'case')} passed when accepted, and now went ungraded: "
                f"{named(lost)}. Restore the graders, or accept again."
            )
        left = sum(case_id in now for case_id in passing)
        added = sum(now[case_id].status != "ungraded" for case_id in self.changes.added)
        if 2 * (left + added) < len(passing):
            yield (
                f"Only {left:,} of the {counted(len(passing), 'case')} that passed when accepted "
                f"could be compared: the rest were removed. {AGAIN}"
            )
        if not passing and not any(then.passed for then in self.counted.values()):
            yield f"None of the cases passed when accepted, so none can get worse. {AGAIN}"
        if self.grader_changes:
            yield f"The new graders may cause or hide a change from the accepted grades. {AGAIN}"
        if failing := self._unexplained(now, before, is_covered):
            yield (
                f"Of the cases that are new or changed since acceptance, {len(failing):,} failed, "
                f"and nothing shows whether that is a break: {named(failing)}. {AGAIN}"
            )

    def _unexplained(self, now: Column, before: Column, is_covered: bool) -> list[str]:
        """The new or changed cases that fail, with no accepted result to say that they should."""

        def fails_on_both_sides(case_id: str) -> bool:
            passed_before = case_id in before and before[case_id].status == "pass"
            return now[case_id].status == "fail" and not passed_before

        def passed_then(case_id: str) -> bool:
            then = self.accepted.cases[case_id]
            return 2 * then.passed > then.samples

        edited = [case_id for case_id in self.changes.changed if case_id not in self.counted]
        changed = [c for c in edited if fails_on_both_sides(c) and passed_then(c)]
        added = list(filter(fails_on_both_sides, self.changes.added))
        # An edit changes an id that is made from a case's fields, so added cases may be these.
        gone = list(map(passed_then, self.changes.removed))
        may_be_known = len(added) <= gone.count(False)
        is_vouched_for = (self.is_exact or is_covered) and not any(gone)
        is_most_of_suite = 2 * len(added) > len(now)
        if may_be_known or (is_vouched_for and not is_most_of_suite):
            return changed
        return changed + added

    def warnings(self, named: Naming) -> Iterator[str]:
        if self.changes.removed:
            yield f"Cases removed since acceptance: {named(self.changes.removed)}."
        if self.grader_changes:
            yield f"The suite's graders have changed since acceptance: {self.grader_changes}."
