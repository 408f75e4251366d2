"""The fetches of stored URLs, from being handed out until their pages are accepted."""

from webcrawl.frontier.fetch import Fetch, Purpose
from webcrawl.frontier.host import Host
from webcrawl.frontier.hosts import HostQueues
from webcrawl.items import Page
from webcrawl.store.fingerprints import Fingerprints


class OpenFetches:
    def __init__(self, hosts: HostQueues, fingerprints: Fingerprints) -> None:
        self._hosts, self._fingerprints = hosts, fingerprints
        self.by_url: dict[str, Fetch] = {}
        self.held: dict[str, Page] = {}  # complete, but not accepted yet

    def discard_answer(self, fetch: Fetch) -> None:
        """It is fetched again."""
        fetch.discards += 1
        self._fingerprints.forget([fetch.entry.url])
        self.held.pop(fetch.entry.url, None)
        if fetch.purpose is Purpose.STORED:  # from its start, with all of Scrapy's retries
            fetch.url, fetch.request = fetch.entry.original, None
        self._hosts.add(fetch)

    def drop(self, host: Host) -> list[Fetch]:
        """Their URLs stay pending in the store."""
        dropped = [fetch for fetch in self.by_url.values() if fetch.entry.id in host.uncommitted]
        for fetch in dropped:
            fetch.is_void = True
            del self.by_url[fetch.entry.url]
            self.held.pop(fetch.entry.url, None)
        self._fingerprints.forget({fetch.entry.url for fetch in dropped})
        return dropped
