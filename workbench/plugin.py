"""What another package needs to add a grader or a provider."""

from workbench.backends.errors import CallError, Refused, Throttled, TransientError
from workbench.core.errors import CannotGrade
from workbench.core.model import Request
from workbench.graders.attempt import Attempt
from workbench.graders.base import Grader, ValueGrader
from workbench.providers.base import Provider

__all__ = [
    "Attempt",
    "CallError",
    "CannotGrade",
    "Grader",
    "Provider",
    "Refused",
    "Request",
    "Throttled",
    "TransientError",
    "ValueGrader",
]
