"""Answers from a staging server, whose own address is read as the site's."""

import re

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response, TextResponse

from webcrawl.extract.sitemaps import looks_like_sitemap, unzipped
from webcrawl.plan import Plan
from webcrawl.sources.source import Source
from webcrawl.transport.transport import Transport
from webcrawl.urls.hosts import after_origin, origin_of

_COOKIE_DOMAIN = re.compile(rb";\s*domain\s*=[^;]*", re.IGNORECASE)


class StagingSource(Source):
    def __init__(self, crawler: Crawler, plan: Plan, server: str, start_url: str) -> None:
        # A transport of its own, so that the address guard trusts this server for no other request.
        self._transport = Transport(crawler, plan, staging=server)
        self._server = server
        self._site = origin_of(start_url).encode()
        self._secrets = plan.secrets
        authority = server.partition("://")[2]
        self._own_address = re.compile(
            rb"(?:https?:|(?<![\w:/]))//%b(?![\w:-]|\.\w)" % re.escape(authority.encode()), re.IGNORECASE
        )

    async def answer(self, request: Request) -> Response:
        staged = request.replace(url=self._server + after_origin(request.url))
        staged.headers.update(self._secrets.headers.get(origin_of(request.url), {}))
        response = await self._transport.send(staged)
        request.meta.update(staged.meta)
        for name, values in dict.items(response.headers):
            if name in (b"Location", b"Refresh", b"Link"):
                values[:] = map(self._as_the_site, values)
            elif name == b"Set-Cookie":
                values[:] = (_COOKIE_DOMAIN.sub(b"", value) for value in values)
        body = response.body
        if body.startswith(b"\x1f\x8b") and looks_like_sitemap(request.url) and not response.flags:
            body = self._as_the_site(unzipped(body))
        elif isinstance(response, TextResponse) or b"xml" in (response.headers.get("Content-Type") or b""):
            body = self._as_the_site(body)
        return response.replace(url=request.url, body=body)

    def _as_the_site(self, text: bytes) -> bytes:
        return self._own_address.sub(self._site, text)

    async def close(self) -> None:
        await self._transport.close()
