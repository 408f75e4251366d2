"""Measures the time in which this process could not listen: it was suspended, or busy."""

import asyncio
from time import monotonic

_BEAT = 0.25
_USUAL_LAG = 0.25


class StallWatch:
    def __init__(self) -> None:
        self._lost = 0.0
        self._due = 0.0
        self._timer: asyncio.TimerHandle | None = None

    def lost(self) -> float:
        """Return the seconds that have been lost so far."""
        if self._timer is None:
            self._wait()
        return self._lost + max(monotonic() - self._due - _USUAL_LAG, 0)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _beat(self) -> None:
        self._lost = self.lost()
        self._wait()

    def _wait(self) -> None:
        self._due = monotonic() + _BEAT
        self._timer = asyncio.get_running_loop().call_later(_BEAT, self._beat)
