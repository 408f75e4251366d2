"""The pages of a host that were good in this run, and can be asked for again."""

from typing import NamedTuple, Self

from webcrawl.store.notes import Notes

_KEPT = 3


class Canary(NamedTuple):
    url: str
    gist: str = ""

    @classmethod
    def noted(cls, notes: Notes, host: str) -> Self | None:
        """Return the one that an earlier process or another worker has noted."""
        if not (noted := notes.get("canary", host)):
            return None
        url, _, gist = noted[0].decode().rpartition(" ")
        return cls(url, gist)

    def note(self, notes: Notes, host: str) -> None:
        notes.put("canary", host, " ".join(self).encode())


NO_PAGE = Canary("")


class Canaries:
    def __init__(self, notes: Notes, host: str, start_page: Canary) -> None:
        """`start_page` is NO_PAGE on a host that is only linked to."""
        self._notes, self._host, self.start_page = notes, host, start_page
        self._others: list[Canary] = []
        self._has_retired_one = False

    def add(self, canary: Canary) -> None:
        if canary.url != self.start_page.url:
            if not self._others:
                canary.note(self._notes, self._host)
            self._others = [*self._others[1 - _KEPT :], canary]

    def retire(self, canary: Canary | None) -> bool:
        """Return False for the start page, which stays."""
        if canary not in self._others:
            return False
        self._others.remove(canary)
        self._has_retired_one = True
        return True

    def choose(self, unlike: str) -> Canary:
        """Prefer any canary to the start page, which a cache may serve for a site that is gone."""
        if not (self._others or self._has_retired_one) and (noted := Canary.noted(self._notes, self._host)):
            self._others.append(noted)
        # The canaries take turns, as one of them may really have been deleted.
        self._others = self._others[-1:] + self._others[:-1]
        return next((one for one in self._others if one.gist != unlike), self.start_page)
