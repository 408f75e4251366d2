"""How many requests a host that is asked without delay gets at a time."""

from statistics import median

MOST = 16
_FIRST = 4
_SLOWER = 1.5  # times the quickest round's answers
_NOISE = 0.05  # seconds by which our own work may hold up an answer


class Concurrency:
    """The limit doubles after each round of answers as quick as before, and halves when they slow or fail.

    After the first halving it grows by one, as TCP's window does.
    """

    def __init__(self) -> None:
        self.limit = _FIRST
        self._round: list[float] = []  # how long its answers took
        self._quickest = float("inf")
        self._changed_at = self._halved_at = float("-inf")

    def answered(self, sent: float, now: float) -> None:
        if sent < self._changed_at:  # it says nothing of the new limit
            return
        self._round.append(now - sent)
        if len(self._round) < max(self.limit, _FIRST):
            return
        usual, self._round = median(self._round), []
        # If one request at a time is slow, then the pages are.
        self._quickest = usual if self.limit == 1 else min(self._quickest, usual)
        if usual > _SLOWER * self._quickest + _NOISE:
            self.failed(now, now)
        elif self.limit < MOST:
            has_halved = self._halved_at > float("-inf")
            self.limit, self._changed_at = min(self.limit + 1 if has_halved else 2 * self.limit, MOST), now

    def failed(self, sent: float, now: float) -> None:
        if sent >= self._halved_at:  # those that failed together count once
            self.limit, self._round = max(self.limit // 2, 1), []
            self._changed_at = self._halved_at = now
