"""Scrapy's download handler for http and https, on aiohttp."""

import asyncio
import errno
import os
import ssl
from functools import lru_cache
from ipaddress import ip_address
from time import monotonic
from typing import Any, cast

import aiohttp
from scrapy import Request, exceptions
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from yarl import URL

from webcrawl.download import client
from webcrawl.download.body import Body, BodyReader, response_of
from webcrawl.download.bulk import BulkGate
from webcrawl.download.failures import LastingError, LocalError, SlowBodyError, StaleConnectionError
from webcrawl.download.guard import Guard
from webcrawl.download.requests import fetch_of
from webcrawl.download.tls import tls_context
from webcrawl.errors import UsageError
from webcrawl.extract.document import declared_type
from webcrawl.extract.headers import as_bytes, as_text
from webcrawl.items import INCOMPLETE_CHAIN
from webcrawl.run.crawl import Crawl
from webcrawl.run.transfer import Transfer
from webcrawl.urls.hosts import is_this_machine, origin_of, split_origin

# Idle connections hold up a server on this machine that serves one at a time.
_KEEP_ALIVE = {True: 0.25, False: 4.0}

_OUR_OWN = {errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENETDOWN, errno.ENETUNREACH, errno.EADDRNOTAVAIL}
_NO_ISSUER = (20, 21)  # OpenSSL's codes
_address = lru_cache(maxsize=1024)(ip_address)


class HttpHandler(BaseDownloadHandler):
    lazy = True

    def __init__(self, crawler: Crawler, staging: str = "") -> None:
        super().__init__(crawler)
        plan = Crawl.of(crawler).plan
        self._secrets = plan.secrets
        self._proxies = plan.proxies
        self._timeout = plan.limits.timeout
        named = filter(None, (plan.sitemap, plan.secrets.login_url, staging))
        self._guard = Guard(map(_name, plan.start_urls), map(_name, named))
        self._body = BodyReader(crawler, plan)
        self._gate = BulkGate()
        self._on_transfer = Crawl.of(crawler).on_transfer
        self._sessions: dict[tuple[bool, float], aiohttp.ClientSession] = {}
        self._tls: ssl.SSLContext | None = None

    async def download_request(self, request: Request) -> Response:
        timeout = request.meta.get("download_timeout", self._timeout)
        answer, body = None, Body()
        try:
            async with asyncio.timeout(timeout or None):
                try:
                    answer = await self._send(request)
                except StaleConnectionError:
                    if fetch_of(request):  # its next try goes through the frontier, at the host's pace
                        raise
                    answer = await self._send(request, is_retry=True)
                try:
                    headers, kind = _read_head(request, answer)
                    finish = await self._body.read(body, request, answer, headers, kind)
                finally:
                    answer.release()
            if body.is_large:
                await self._gate.wait()
        except TimeoutError:
            if answer:
                raise SlowBodyError(f"not complete after {timeout:g} s (DOWNLOAD_TIMEOUT)") from None
            raise exceptions.DownloadTimeoutError(f"no answer in {timeout:g} s (DOWNLOAD_TIMEOUT)") from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError) as error:
            raise _plainly(error) from None
        finally:
            body.load()
            if answer and self._on_transfer:
                self._on_transfer(_transfer(request, answer, body))
        finish()
        return self._respond(request, answer, headers, kind, body)

    async def _send(self, request: Request, *, is_retry: bool = False) -> client.TimedResponse:
        url = URL(request.url, encoded=True)
        try:
            proxy = request.meta["proxy"] if "proxy" in request.meta else self._proxies.for_url(request.url)
        except UsageError as error:
            raise exceptions.IgnoreRequest(str(error)) from None
        # Secrets are added here, last, so that no redirect or retry can carry them elsewhere.
        headers = {k.decode(): as_text(b", ".join(v)) for k, v in dict.items(request.headers)}
        headers |= self._secrets.headers.get(origin_of(request.url), {})
        options: dict[str, Any] = {}
        proxy_login = headers.pop("Proxy-Authorization", None)
        if proxy:
            self._guard.check_proxied(url.raw_host or "")
            options["proxy"] = proxy if "://" in proxy else f"http://{proxy}"
            if proxy_login and url.scheme == "https":
                options["proxy_headers"] = {"Proxy-Authorization": proxy_login}
            elif proxy_login:
                headers["Proxy-Authorization"] = proxy_login
        if url.scheme == "https":
            options["ssl"] = self._tls = self._tls or tls_context(self.crawler.settings)
        # A kept connection that the server has closed must not fail a second try, or what cannot be sent twice.
        is_retry |= request.method not in ("GET", "HEAD") or bool(
            (fetch := fetch_of(request)) and fetch.failures
        )
        keep_alive = 0 if is_retry else _KEEP_ALIVE[_is_local(origin_of(request.url))]
        answer = await self._session(bool(proxy), keep_alive).request(
            request.method,
            url,
            data=request.body or None,
            headers={name: value for name, value in headers.items() if value},
            allow_redirects=False,
            **options,
        )
        return cast(client.TimedResponse, answer)

    def _respond(
        self, request: Request, answer: client.TimedResponse, headers: Headers, kind: str, body: Body
    ) -> Response:
        facts = {
            "ip_address": _address(answer.peer[0]) if answer.peer else None,
            "protocol": _protocol(answer),
        }
        response = response_of(request, answer.status, headers, kind, body, **facts)
        if body.is_large:
            self._gate.admit(response)
        if "cut" in body.flags:  # a part of a body must not stand for the whole
            request.meta["dont_cache"] = True
        if (stop := body.stop) and stop.fail:
            stop.response = response
            raise stop
        return response

    def _session(self, proxied: bool, keep_alive: float) -> aiohttp.ClientSession:
        if (proxied, keep_alive) not in self._sessions:
            bind = self.crawler.settings["DOWNLOAD_BIND_ADDRESS"]
            self._sessions[proxied, keep_alive] = client.client_session(
                self._guard.resolve_proxy if proxied else self._guard.resolve,
                keepalive_timeout=keep_alive or None,
                force_close=not keep_alive,
                local_addr=(bind, 0) if isinstance(bind, str) else bind,
            )
        return self._sessions[proxied, keep_alive]

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()


def _read_head(request: Request, answer: client.TimedResponse) -> tuple[Headers, str]:
    """Its headers and its declared media type."""
    request.meta["download_latency"] = monotonic() - answer.written
    request.meta["download_sent"] = answer.written
    headers = Headers()
    for name, value in answer.raw_headers:
        dict.setdefault(headers, name.title(), []).append(value)
    return headers, declared_type(answer.headers.get("Content-Type", ""))


def _protocol(answer: client.TimedResponse) -> str:
    return f"HTTP/1.{answer.version.minor if answer.version else 1}"


def _transfer(request: Request, answer: client.TimedResponse, body: Body) -> Transfer:
    sent = answer.request_info.headers.items()
    return Transfer(
        request=request,
        request_headers=[(name.encode(), as_bytes(value.encode())) for name, value in sent],
        protocol=_protocol(answer),
        status=answer.status,
        reason=answer.reason or "",
        headers=answer.raw_headers,
        body=body.sent,
        truncated=body.truncated,
        address=answer.peer[0] if answer.peer else "",
    )


def _name(url: str) -> str:
    return split_origin(origin_of(url))[0]


@lru_cache(maxsize=1024)
def _is_local(origin: str) -> bool:
    return is_this_machine(_name(origin))


def _plainly(error: Exception) -> Exception:
    """aiohttp's messages quote the request. These are Scrapy's own types, which its retry middleware knows."""
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        reason = getattr(error.certificate_error, "verify_message", "")
        if getattr(error.certificate_error, "verify_code", 0) in _NO_ISSUER:
            return LastingError(INCOMPLETE_CHAIN)  # a browser would fetch or remember the missing one
        return LastingError(f"certificate not valid: {reason}")
    if isinstance(error, aiohttp.ClientSSLError | ssl.SSLError):
        return exceptions.DownloadFailedError("TLS handshake failed")
    if isinstance(error, aiohttp.ClientConnectorError):
        reason = os.strerror(error.errno).lower() if error.errno else "connection refused"
        if isinstance(error, aiohttp.ClientProxyConnectionError):
            return LocalError(f"proxy: {reason}")
        return (LocalError if error.errno in _OUR_OWN else exceptions.DownloadConnectionRefusedError)(reason)
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return exceptions.DownloadFailedError(f"the proxy answers {error.status}")
    if isinstance(error, aiohttp.ClientPayloadError | aiohttp.http.HttpProcessingError):
        return exceptions.ResponseDataLossError("the body was cut short")
    if isinstance(error, aiohttp.ClientResponseError):
        return LastingError("the answer is not HTTP")
    if isinstance(error, ValueError):
        return LastingError("the request cannot be sent")
    return exceptions.DownloadFailedError("connection lost")
