"""A site's other names: http for https, and with or without www."""

from collections.abc import Iterable

from webcrawl.items import Cause, Reason
from webcrawl.urls.hosts import after_origin, origin_of, site_key

ALIAS = Cause("excluded", "it is crawled under the site's own name", Reason.ALIAS)


class Homes:
    """The name under which each site is crawled: that of its first page. Every start page's name is one."""

    def __init__(self, pages: Iterable[str] = ()) -> None:
        self._origins: set[str] = set()
        self._by_site: dict[str, str] = {}
        for url in pages:
            self.add(url)

    def add(self, url: str) -> None:
        self._origins.add(origin := origin_of(url))
        self._by_site.setdefault(site_key(origin), origin)

    def instead_of(self, url: str) -> str | None:
        """Return the origin of the site's own name, if this URL has another."""
        origin = origin_of(url)
        return None if origin in self._origins else self._by_site.get(site_key(origin))


def aliases_of(url: str) -> list[str]:
    spellings = (f"{scheme}://{www}{site_key(url)}" for scheme in ("https", "http") for www in ("", "www."))
    return [other for other in spellings if other != url]


def with_origin(url: str, origin: str) -> str:
    return origin + after_origin(url)
