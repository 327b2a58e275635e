"""What the screen says of a kept result that may no longer hold."""

from workbench.live.session import Session
from workbench.util.formatting import listed

_PARTS = {"prompts": "prompt", "cases": "cases", "graders": "graders"}


def outdated_note(session: Session, kind: str, noun: str) -> str:
    """Say what has changed since the result of a kind, or give an empty text if nothing has."""
    parts = [f"the {_PARTS[part]}" for part in session.changed_since(kind)]
    if not parts:
        return ""
    return f"{listed(parts).capitalize()} changed after this {noun}. Run it again."
