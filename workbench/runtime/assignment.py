"""Splitting users between two variants."""

import hashlib
import json

from workbench.core.errors import InputError


def assign(user: str | int, *, experiment: str, share: float) -> bool:
    """Tell whether a user gets the candidate, which `share` of all users do.

    The answer is the same in every process and release, unrelated between experiments, and raising
    the share only adds users. The user 7 is the user "7".

    >>> [assign("user-7", experiment="v3", share=share) for share in (0, 1)]
    [False, True]
    """
    if not 0 <= share <= 1:
        raise InputError(f"share is {share}. Give a fraction, such as 0.1 for 10%.")
    hashed = hashlib.sha256(json.dumps([str(experiment), str(user)]).encode()).digest()
    position = int.from_bytes(hashed[:8])  # spread evenly from 0 to 2**64
    return position < share * 2**64
