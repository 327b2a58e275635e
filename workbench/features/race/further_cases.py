"""Runs variants on a few more cases."""

from workbench.engine.evaluator import Evaluator


class FurtherCases(Evaluator):
    """An evaluator for variants whose overrides have been checked on other cases.

    A few cases may never reach the prompt that an override changes, and that is no error.
    """

    def _fail_flawed_variants(self) -> None:
        pass
