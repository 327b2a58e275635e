"""An accepted baseline: how each case fared when someone last said "this is good"."""

from __future__ import annotations

import time
from typing import Literal, NamedTuple, Self

from pydantic import NonNegativeInt

from workbench.analysis.matrix import Matrix
from workbench.core.hashes import case_hashes, graders_hash
from workbench.core.options import Options
from workbench.core.suite import BaseSuite
from workbench.core.values import shorten

SAMPLES = 3


class AcceptedCase(Options):
    hash: str
    passed: NonNegativeInt
    samples: NonNegativeInt
    output: str = ""  # the start of one; left out for holdout cases


class CaseChanges(NamedTuple):
    added: list[str]
    changed: list[str]
    removed: list[str]


class Accepted(Options):
    format: Literal[1]
    variant: str
    date: str
    prompt: str  # its hash
    graders: str
    models: list[str]  # as served
    cases: dict[str, AcceptedCase]

    @classmethod
    def of(cls, suite: BaseSuite, matrix: Matrix, variant: str) -> Self:
        hashes = case_hashes(suite)
        cases = {}
        for case_id, square in matrix.squares[variant].items():
            reply, is_dev = square.typical.reply, square.typical.case.split == "dev"
            cases[case_id] = AcceptedCase(
                hash=hashes[case_id],
                passed=square.passed,
                samples=len(square.cells),
                output=shorten(reply.shown, 120) if reply and is_dev else "",
            )
        return cls(
            format=1,
            variant=variant,
            date=time.strftime("%Y-%m-%d", time.gmtime()),
            prompt=suite.variants[variant].version,
            graders=graders_hash(suite),
            models=matrix.served(variant),
            cases=cases,
        )

    def changes(self, suite: BaseSuite) -> CaseChanges:
        now = case_hashes(suite)
        return CaseChanges(
            [case_id for case_id in now if case_id not in self.cases],
            [c for c in now if c in self.cases and self.cases[c].hash != now[c]],
            [case_id for case_id in self.cases if case_id not in now],
        )

    def dependable(self, suite: BaseSuite) -> list[str]:
        """The cases that passed every time, and have not been changed since."""
        return [
            case_id
            for case_id, now in case_hashes(suite).items()
            if (then := self.cases.get(case_id)) and then.hash == now
            if then.passed == then.samples > 0
        ]
