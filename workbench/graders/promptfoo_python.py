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

        found = variables(case)
        test = {"description": case.name, "vars": found, "metadata": case.get("metadata") or {}}
        return {"vars": found, "test": test, "config": self.config or {}}

    async def grade(self, attempt: Attempt, value: object) -> Grade:
        try:
            result = await self.call(attempt, attempt.answer, value)
        except Cancelled:
            raise
        except Exception as error:
            return Grade(False, 0.0, located(error))
        if isinstance(result, str):
            with suppress(ValueError):
                result = json.loads(result.lower() if len(result) < 6 else result)
        said = f"returned {shorten(repr(result))}"
        if type(result).__name__ == "bool":
            return Grade(bool(result), reason=said)
        if isinstance(result, int | float) and result == result:
            result = {
                "pass": self.threshold is not None or result > 0,
                "score": result,
                "reason": said,
            }
        if isinstance(result, Mapping):
            passed, score = result.get("pass", result.get("pass_")), result.get("score")
            if isinstance(passed, bool) and isinstance(score, int | float) and "reason" in result:
                passed = passed and (self.threshold is None or score >= self.threshold)
                return Grade(passed, min(max(score, 0), 1), str(result["reason"]))
        return Grade(False, 0.0, said)
