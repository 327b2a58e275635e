"""Splitting users between two variants."""

import hashlib
import json

from workbench.core.errors import InputError


def assign(user: str | int, *, experiment: str, share: float) -> bool:
    """Decide whether a user gets the candidate in a staged rollout.

    A user gets the same answer in every process and release. Raising the share only adds users.
    Different experiments split the users independently.

    Args:
        user: The user's id. The number 7 and the text "7" are the same user.
        experiment: A name for this rollout.
        share: The share of all users who get the candidate, from 0 to 1.

    Returns:
        True for the candidate, and False for the baseline.

    Example:
        variant = "v2" if wb.assign("user-7", experiment="v2", share=0.1) else "v1"
    """
    if not 0 <= share <= 1:
        raise InputError(f"share is {share}. Give a fraction, such as 0.1 for 10%.")
    hashed = hashlib.sha256(json.dumps([str(experiment), str(user)]).encode()).digest()
    position = int.from_bytes(hashed[:8])  # spread evenly from 0 to 2**64
    return position < share * 2**64
