"""A Python assertion written for promptfoo, run by promptfoo's rules."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import Field

from workbench.core.case import Case
from workbench.core.errors import Cancelled
from workbench.core.grade import Grade
from workbench.graders.attempt import Attempt
from workbench.graders.base import Typed
from workbench.graders.python import PythonGrader
from workbench.usercode.calling import located
from workbench.util.values import shorten


class PromptfooPython(PythonGrader):
    """Passes when a Python assertion that was written for promptfoo passes.

    Importing a promptfoo suite creates this grader. The function takes `(output, context)`. As in
    promptfoo, an exception or a result in an unknown form fails the answer. For a new check, use
    `python`.

    Example:
        {type: promptfoo_python, value: checks.py:get_assert}
    """

    threshold: float | None = Field(
        default=None,
        description=(
            "The lowest score that passes. By default a score without a verdict passes if it is "
            "above 0."
        ),
        examples=[0.5],
    )
    config: Typed = Field(
        default=None,
        description='Settings for the function, which reads them as `context["config"]`.',
        examples=[{"max_words": 50}],
    )

    def bind(self, case: Case) -> Any:
        from workbench.templating.nunjucks import variables

        case_vars = variables(case)
        metadata = case.get("metadata") or {}
        test = {"description": case.name, "vars": case_vars, "metadata": metadata}
        return {"vars": case_vars, "test": test, "config": self.config or {}}

    async def grade(self, attempt: Attempt, value: object) -> Grade:
        try:
            result = await self.call(attempt, attempt.answer, value)
        except Cancelled:
            raise
        except Exception as error:
            return Grade(False, 0.0, located(error))
        return self._read_result(result)

    def _read_result(self, result: Any) -> Grade:
        """Read a bool, a score, a mapping of `pass`, `score` and `reason`, or JSON of those."""
        if isinstance(result, str):
            could_be_bool = len(result) <= len("False")
            source = result.lower() if could_be_bool else result
            with suppress(ValueError):
                result = json.loads(source)
        returned = f"returned {shorten(repr(result))}"
        if type(result).__name__ == "bool":  # NumPy's too
            return Grade(bool(result), reason=returned)
        if isinstance(result, int | float) and result == result:  # NaN does not equal itself
            passed = self.threshold is not None or result > 0
            result = {"pass": passed, "score": result, "reason": returned}
        if isinstance(result, Mapping):
            verdict = result.get("pass", result.get("pass_"))
            score = result.get("score")
            if isinstance(verdict, bool) and isinstance(score, int | float) and "reason" in result:
                passed = verdict and (self.threshold is None or score >= self.threshold)
                return Grade(passed, min(max(score, 0), 1), str(result["reason"]))
        return Grade(False, 0.0, returned)
