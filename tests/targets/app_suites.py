"""Suites around one app, for the tests of apps."""

import workbench as wb


def app_suite(app, cases=("q",), graders=None, **keys):
    return wb.Suite(cases=list(cases), variants={"v1": {"app": app, **keys}}, graders=graders)
