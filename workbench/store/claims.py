"""Claims on calls, so that two runs on one store never make the same one.

A claim is the system's lock on a range of bytes in an empty file, so it ends with its process,
however that ends. Such a lock belongs to the whole process, whose own claims are listed here.
"""

import os
import sys
import threading
from pathlib import Path
from typing import NamedTuple

from workbench.core.errors import StoreError
from workbench.store.replies import CacheKey
from workbench.util.values import digest

if sys.platform != "win32":
    import fcntl

_CALL_BITS = 44  # each model has a range of 2**44 bytes, and each of its calls one byte there
_ALL = -1  # in place of a call's number
_GUARD = threading.Lock()


class _OpenFile(NamedTuple):
    descriptor: int
    claims: set["Claim"]  # that this process holds in it


_OPEN: dict[Path, _OpenFile] = {}


class Claim(NamedTuple):
    """A lock on one call to a model, or on all of them.

    Models and calls are numbered by hashes. Two that share a number only wait needlessly.
    """

    file: Path
    model: int
    call: int = _ALL

    @classmethod
    def on_all(cls, folder: Path, model: str) -> "Claim":
        return cls(folder.resolve() / "claims", int(digest(model)[:4], 16))

    def on(self, cache_key: CacheKey) -> "Claim":
        return Claim(self.file, self.model, int(digest(cache_key)[: _CALL_BITS // 4], 16))

    def take(self) -> bool:
        """Take the claim. False if another run or task has it."""
        with _GUARD:
            try:
                return self._take()
            except (BlockingIOError, PermissionError) as error:
                if self.file not in _OPEN:  # so it was the opening that failed
                    raise self._unusable(error) from None
                return False
            except OSError as error:
                raise self._unusable(error) from None
            finally:
                self._close_if_unused()

    def release(self) -> None:
        with _GUARD:
            _OPEN[self.file].claims.remove(self)
            self._lock(held=False)
            self._close_if_unused()

    def _take(self) -> bool:
        if self.file not in _OPEN:
            descriptor = os.open(self.file, os.O_RDWR | os.O_CREAT, 0o666)
            _OPEN[self.file] = _OpenFile(descriptor, set())
        claims = _OPEN[self.file].claims
        if self in claims or Claim(self.file, self.model) in claims:
            return False
        if self.call == _ALL and any(claim.model == self.model for claim in claims):
            return False
        self._lock(held=True)
        claims.add(self)
        return True

    def _lock(self, *, held: bool) -> None:
        """Lock its bytes without waiting, or unlock them."""
        if sys.platform == "win32":
            return
        start = (self.model << _CALL_BITS) + max(self.call, 0)
        length = 2**_CALL_BITS if self.call == _ALL else 1
        operation = fcntl.LOCK_EX | fcntl.LOCK_NB if held else fcntl.LOCK_UN
        fcntl.lockf(_OPEN[self.file].descriptor, operation, length, start)

    def _close_if_unused(self) -> None:
        if self.file in _OPEN and not _OPEN[self.file].claims:
            os.close(_OPEN.pop(self.file).descriptor)

    def _unusable(self, error: OSError) -> StoreError:
        return StoreError(
            f"{self.file} cannot be locked: {error.strerror}. Make it writable, or choose "
            "another --store."
        )
