"""A Python assertion written for promptfoo, run by promptfoo's rules."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from workbench.core.case import Case
from workbench.core.errors import Cancelled
from workbench.core.grade import Grade
from workbench.graders.attempt import Attempt
from workbench.graders.base import Typed
from workbench.graders.python import PythonGrader
from workbench.usercode.calling import located
from workbench.util.values import shorten


class PromptfooPython(PythonGrader):
    """A function of `(output, context)`. An exception, or a result in no known form, fails."""

    threshold: float | None = None
    config: Typed = None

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
