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

_SLOT_BITS, _ALL = 44, -1
_GUARD = threading.Lock()
_HELD: dict[Path, tuple[int, set[tuple[int, int]]]] = {}  # each file's descriptor and claims


class Claim(NamedTuple):
    """On one slot of a model, or on all of them. Two that share a number only wait needlessly."""

    file: Path
    model: int
    cache_key: int = _ALL

    @classmethod
    def on_all(cls, folder: Path, model: str) -> "Claim":
        return cls(folder.resolve() / "claims", int(digest(model)[:4], 16))

    def on(self, cache_key: CacheKey) -> "Claim":
        return Claim(self.file, self.model, int(digest(cache_key)[: _SLOT_BITS // 4], 16))

    def take(self) -> bool:
        """False if another has it."""
        with _GUARD:
            try:
                return self._take()
            except (BlockingIOError, PermissionError) as error:
                if self.file not in _HELD:  # so it was the opening that failed
                    raise self._unusable(error) from None
                return False
            except OSError as error:
                raise self._unusable(error) from None
            finally:
                self._tidy()

    def release(self) -> None:
        with _GUARD:
            _HELD[self.file][1].remove(self[1:])
            self._lock(False)
            self._tidy()

    def _take(self) -> bool:
        if self.file not in _HELD:
            _HELD[self.file] = os.open(self.file, os.O_RDWR | os.O_CREAT, 0o666), set()
        held = _HELD[self.file][1]
        if self[1:] in held or (self.model, _ALL) in held:
            return False
        if self.cache_key == _ALL and any(model == self.model for model, _ in held):
            return False
        self._lock(True)
        held.add(self[1:])
        return True

    def _lock(self, on: bool) -> None:
        if sys.platform != "win32":
            start = (self.model << _SLOT_BITS) + max(self.cache_key, 0)
            how = fcntl.LOCK_EX | fcntl.LOCK_NB if on else fcntl.LOCK_UN
            fcntl.lockf(
                _HELD[self.file][0], how, 2**_SLOT_BITS if self.cache_key == _ALL else 1, start
            )

    def _tidy(self) -> None:
        if self.file in _HELD and not _HELD[self.file][1]:
            os.close(_HELD.pop(self.file)[0])

    def _unusable(self, error: OSError) -> StoreError:
        return StoreError(
            f"{self.file} cannot be locked: {error.strerror}. Make it writable, or choose "
            "another --store."
        )
