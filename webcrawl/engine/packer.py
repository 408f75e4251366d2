"""Packs a user's items and requests for the store, and says once what cannot be kept there."""

import logging
from typing import Any

from scrapy import Request, Spider

from webcrawl.engine.packing import pack_request, unpack_request
from webcrawl.frontier import Fetch
from webcrawl.signatures.secrets import holds_secret
from webcrawl.store.notes import Notes
from webcrawl.store.values import UnstorableError, pack_value

logger = logging.getLogger(__name__)

_IN_MEMORY = b"in memory"  # in the store, in place of a request that cannot be kept there


class Packer:
    def __init__(self, notes: Notes, secrets: set[str]) -> None:
        self._notes = notes
        self._secrets = secrets
        self._in_memory: dict[str, Request] = {}  # by canonical URL
        self._named: set[str] = set()

    def pack_item(self, item: Any) -> bytes | None:
        try:
            packed = pack_value(item)
            if holds_secret(packed, self._secrets):
                raise UnstorableError("a credential")
        except UnstorableError as error:
            self._give_up("An item", error)
            return None
        return packed

    def pack_request(self, request: Request, spider: Spider) -> bytes | None:
        try:
            return pack_request(request, spider, self._secrets)
        except UnstorableError as error:
            self._give_up("A request", error)
            return None

    def pack_template(self, url: str, request: Request, spider: Spider) -> bytes:
        """For the request that a rule made of a link to `url`."""
        packed = self.pack_request(request, spider)
        if packed is None:
            self.keep_template(url, request)
        return packed or _IN_MEMORY

    def keep_template(self, url: str, request: Request) -> None:
        """For a request that `start` makes again in each process."""
        self._in_memory.setdefault(url, request)

    def request_for(self, fetch: Fetch, spider: Spider) -> Request | None:
        packed = fetch.entry.request
        return (
            self._in_memory.get(fetch.entry.url)
            if packed in (None, _IN_MEMORY)
            else unpack_request(packed, spider)
        )

    def _give_up(self, what: str, error: UnstorableError) -> None:
        self._notes.put("unstored", "", b"yes")
        if what not in self._named:
            self._named.add(what)
            logger.warning(
                "%s cannot be stored, as it holds %s. So this run cannot be continued.", what, error
            )
