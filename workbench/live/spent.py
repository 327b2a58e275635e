"""What a session has spent."""

from typing import NamedTuple

from workbench.engine.progress import Progress
from workbench.util.formatting import dollars


class Spent(NamedTuple):
    """The dollars for calls that were answered, and the most for those that were not."""

    answered: float = 0.0
    possibly_billed: float = 0.0
    is_whole: bool = True  # false once a reply has had no known price

    def plus(self, progress: Progress) -> "Spent":
        answered = round(progress.spent - progress.possibly_billed, 10)
        return Spent(
            answered=self.answered + answered,
            possibly_billed=self.possibly_billed + progress.possibly_billed,
            is_whole=self.is_whole and not progress.unpriced,
        )

    def __str__(self) -> str:
        """
        >>> str(Spent(0.42)), str(Spent(0.42, is_whole=False)), str(Spent())
        ('$0.42 spent', 'at least $0.42 spent', '')
        >>> str(Spent(0.42, 1.3))
        '$0.42 spent, and up to $1.30 for unanswered calls'
        """
        if not (self.answered or self.possibly_billed):
            return ""
        text = f"{dollars(self.answered)} spent"
        if not self.is_whole:
            text = f"at least {text}"
        if self.possibly_billed:
            text += f", and up to {dollars(self.possibly_billed)} for unanswered calls"
        return text
