"""Grades outputs that are given, with no model."""

import workbench as wb


def grade(graders, output, **case):
    """Give the one cell of a suite whose model gives this output."""
    variants = {"v": lambda messages: output}
    suite = wb.Suite(cases=[{"input": "q", **case}], variants=variants, graders=graders)
    return wb.run(suite).cells.iloc[0]


def cells(cases, graders, **options):
    """Grade the output that each case has under `said`, and give the cells."""
    suite = wb.Suite(cases=cases, variants={"v": {"recorded": "said"}}, graders=graders)
    return wb.run(suite, **options).cells


def predicted(grader, said, **case):
    """Give the answer that a grader reads out of an output."""
    details = cells([{"said": said, **case}], [grader]).details[0]
    return details[grader["type"]]["predicted"]
