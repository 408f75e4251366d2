"""Keeps each host of a web within max_host_pages, and from being crawled under two names.

A host's ledger is committed with its pages, and one worker has a host at a time. So it is exact across a resume
and between workers.
"""

import msgspec

from webcrawl.frontier.fetch import Fetch
from webcrawl.frontier.host import Host, Ledger
from webcrawl.frontier.writer import BatchWriter
from webcrawl.items import Cause, Page, Reason
from webcrawl.plan import Plan
from webcrawl.store.entries import Entry, Via
from webcrawl.store.run_store import RunStore
from webcrawl.urls.aliases import ALIAS, aliases_of
from webcrawl.urls.hosts import origin_of

_SPENT = Cause("excluded", "max_host_pages", Reason.HOST_BUDGET)
_OF_PAGES = (Via.START, Via.LINK)


class Ledgers:
    def __init__(self, plan: Plan, store: RunStore, writer: BatchWriter) -> None:
        self._store, self._writer = store, writer
        self._budget = plan.options.max_host_pages
        self._merges_aliases = plan.options.scope == "any"

    def must_wait(self, host: Host, entry: Entry) -> bool:
        """Return whether its fate depends on answers that are not committed yet."""
        if not (self._applies(entry) and host.uncommitted):
            return False
        pages = self._ledger(host).pages
        if pages < self._budget <= pages + host.uncommitted:
            return True
        return self._merges_aliases and host.has_uncommitted(aliases_of(entry.url))

    def why_not(self, host: Host, entry: Entry) -> Cause | None:
        """An entry that is left out as an alias passes its route on to the page that stands for it."""
        if not self._applies(entry):
            return None
        ledger = self._ledger(host)
        if self._merges_aliases and entry.route.via != Via.START:
            for url in aliases_of(entry.url):
                if origin_of(url) in ledger.origins and self._is_a_page(url):
                    self._writer.discover([entry.as_alias(url)])
                    return ALIAS
        return _SPENT if 0 < self._budget <= ledger.pages else None

    def count(self, host: Host, fetch: Fetch, page: Page) -> None:
        """A redirect is free, or a shortener would use up its budget and hide where its links lead."""
        if not self._applies(fetch.entry) or page.outcome == "redirect":
            return
        ledger, origin = self._ledger(host), origin_of(page.url)
        if self._budget or origin not in ledger.origins:
            ledger.pages += 1
            ledger.origins.add(origin)
            self._store.notes.put("ledger", host.name, msgspec.msgpack.encode(ledger))

    def _applies(self, entry: Entry) -> bool:
        return bool(self._budget or self._merges_aliases) and entry.route.via in _OF_PAGES

    def _ledger(self, host: Host) -> Ledger:
        if host.ledger is None:
            noted = self._store.notes.get("ledger", host.name)
            host.ledger = msgspec.msgpack.decode(noted[0], type=Ledger) if noted else Ledger()
        return host.ledger

    def _is_a_page(self, url: str) -> bool:
        found = self._writer.queue.answered(url)
        return found is not None and found[1].outcome == "ok" and not found[1].forwards_to
