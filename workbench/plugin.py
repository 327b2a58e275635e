"""What another package needs to add a grader or a provider."""

from workbench.core.errors import CannotGrade
from workbench.core.grade import Attempt
from workbench.core.model import Request
from workbench.graders.base import Grader, ValueGrader
from workbench.providers.base import CallError, Provider, Refused, Throttled, TransientError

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
