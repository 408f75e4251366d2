"""Sends one request: through the guard or a proxy, with the site's secrets, and within its limits."""

import asyncio
import errno
import os
import ssl
from collections.abc import Callable
from functools import cache, lru_cache, partial
from http import HTTPStatus
from http.client import responses
from ipaddress import ip_address
from time import monotonic

import aiohttp
from scrapy import Request, exceptions
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from yarl import URL

from webcrawl.errors import UsageError
from webcrawl.extract.document import declared_type
from webcrawl.extract.headers import as_bytes, as_text
from webcrawl.plan import Plan
from webcrawl.transport.body import Body, BodyReader, response_of
from webcrawl.transport.bulk import BulkGate
from webcrawl.transport.client import Client, DisconnectedError, Reply
from webcrawl.transport.failures import (
    CertificateError,
    IncompleteChainError,
    LastingError,
    LocalError,
    SlowBodyError,
    StaleConnectionError,
)
from webcrawl.transport.guard import Guard
from webcrawl.transport.requests import fetch_of
from webcrawl.transport.stalls import StallWatch
from webcrawl.transport.tls import tls_context
from webcrawl.transport.transfer import Transfer
from webcrawl.urls.hosts import is_local, name_of, origin_of

# Idle connections hold up a server on this machine that serves one at a time.
_KEEP_ALIVE = {True: 0.25, False: 4.0}

_OUR_OWN = {errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM, errno.EADDRNOTAVAIL, errno.ENETDOWN}
_OUR_OWN |= {errno.ENETUNREACH, errno.EACCES, errno.EPERM, errno.EINVAL}  # our own route or firewall
_NO_ISSUER = (20, 21)  # OpenSSL's codes
_address = lru_cache(maxsize=1024)(ip_address)


class Transport:
    def __init__(
        self,
        crawler: Crawler,
        plan: Plan,
        archive: Callable[[Transfer], None] | None = None,
        staging: str = "",
    ) -> None:
        """`archive` is shown each transfer. `staging` is a server that the guard trusts besides the user's URLs."""
        self._secrets = plan.secrets
        self._proxies = plan.proxies
        self._timeout = plan.limits.timeout
        named = filter(None, (plan.sitemap, plan.secrets.login_url, staging))
        self._guard = Guard(map(name_of, plan.start_urls), map(name_of, named))
        self._body = BodyReader(crawler, plan)
        self._gate, self._stalls = BulkGate(), StallWatch()
        self._archive = archive
        self._clients: dict[tuple[bool, float], Client] = {}
        self._tls = cache(partial(tls_context, crawler.settings))
        bind = crawler.settings["DOWNLOAD_BIND_ADDRESS"]
        self._bind = (bind, 0) if isinstance(bind, str) else bind

    async def send(self, request: Request) -> Response:
        timeout, fetch = request.meta.get("download_timeout", self._timeout), fetch_of(request)
        reply, body, lost = None, Body(), self._stalls.lost()
        try:
            async with asyncio.timeout(timeout or None):
                try:
                    client, reply = await self._begin(request, is_retry=bool(fetch and fetch.failures))
                except StaleConnectionError:
                    if fetch:  # its next try goes through the frontier, at the host's pace
                        raise
                    client, reply = await self._begin(request, is_retry=True)
                try:
                    headers, kind = _read_head(request, reply)
                    finish = await self._body.read(body, request, reply, headers, kind)
                finally:
                    client.release(reply)
            if body.is_large and fetch:
                await self._gate.wait()
        except TimeoutError:
            if self._stalls.lost() - lost > timeout / 4:
                raise LocalError("this process was suspended or too busy") from None
            if reply:
                raise SlowBodyError(f"not complete after {timeout:g} s (DOWNLOAD_TIMEOUT)") from None
            raise exceptions.DownloadTimeoutError(f"no answer in {timeout:g} s (DOWNLOAD_TIMEOUT)") from None
        except (
            aiohttp.ClientError,
            aiohttp.http.HttpProcessingError,
            DisconnectedError,
            OSError,
            ValueError,
        ) as error:
            raise _plainly(error) from None
        finally:
            body.load()
            if reply and self._archive:
                self._archive(_transfer(request, reply, body))
        finish()
        if body.is_large and fetch:
            self._gate.admit(fetch, len(body.content))
        return _respond(request, reply, headers, kind, body)

    async def _begin(self, request: Request, *, is_retry: bool) -> tuple[Client, Reply]:
        url, meta = request.url, request.meta
        origin = origin_of(url)
        try:
            proxy = (meta["proxy"] if "proxy" in meta else self._proxies.for_url(url)) or ""
        except UsageError as error:
            raise exceptions.IgnoreRequest(str(error)) from None
        if proxy:
            self._guard.check_proxied(URL(url, encoded=True).raw_host or "")
            proxy = proxy if "://" in proxy else f"http://{proxy}"
        headers = {
            name.decode().title(): as_text(value)
            for name, values in dict.items(request.headers)
            if (value := b", ".join(values))
        }
        # Secrets are added here, last, so that no redirect or retry can carry them elsewhere.
        if secrets := self._secrets.headers.get(origin):
            headers |= {name: value for name, value in secrets.items() if value}
        # A kept connection that the server has closed must not fail a second try, or what cannot be sent twice.
        is_single = is_retry or request.method not in ("GET", "HEAD")
        client = self._client(bool(proxy), 0 if is_single else _KEEP_ALIVE[is_local(origin)])
        # Inside a tunnel the site itself answers. Otherwise the answer may be the proxy's own.
        may_be_proxys = bool(proxy) and not url.startswith("https:")
        try:
            reply = await client.send(request.method, url, headers, request.body, proxy)
        except aiohttp.ClientHttpProxyError as error:
            raise _from_proxy(error.status) from None
        except aiohttp.ClientResponseError as error:
            if may_be_proxys or error.request_info.method == "CONNECT":  # a proxy would say 502 of the site
                raise LocalError("proxy: its answer is not HTTP") from None
            raise LastingError("the answer is not HTTP") from None
        if may_be_proxys and reply.status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
            reply.close()
            raise _from_proxy(reply.status)
        return client, reply

    def _client(self, is_proxied: bool, keep_alive: float) -> Client:
        if (is_proxied, keep_alive) not in self._clients:
            resolve = self._guard.resolve_proxy if is_proxied else self._guard.resolve
            self._clients[is_proxied, keep_alive] = Client(resolve, self._tls, keep_alive, self._bind)
        return self._clients[is_proxied, keep_alive]

    async def close(self) -> None:
        self._stalls.close()
        for client in self._clients.values():
            await client.close()


def _read_head(request: Request, reply: Reply) -> tuple[Headers, str]:
    """Return its headers and its declared media type."""
    meta = request.meta
    meta["download_latency"], meta["download_sent"] = monotonic() - reply.written, reply.written
    headers = Headers()
    for name, value in reply.raw_headers:
        dict.setdefault(headers, name.title(), []).append(value)
    return headers, declared_type(reply.headers.get("Content-Type", ""))


def _respond(request: Request, reply: Reply, headers: Headers, kind: str, body: Body) -> Response:
    response = response_of(request, reply.status, headers, kind, body)
    response.ip_address = _address(reply.address) if reply.address else None
    response.protocol = _protocol(reply)
    if "cut" in body.flags:  # a part of a body must not stand for the whole
        request.meta["dont_cache"] = True
    if (stop := body.stop) and stop.fail:
        stop.response = response
        raise stop
    return response


def _protocol(reply: Reply) -> str:
    return "HTTP/1.1" if reply.version and reply.version.minor else "HTTP/1.0"


def _transfer(request: Request, reply: Reply, body: Body) -> Transfer:
    sent = reply.request_info.headers.items()
    return Transfer(
        request=request,
        request_headers=[(name.encode(), as_bytes(value.encode())) for name, value in sent],
        protocol=_protocol(reply),
        status=reply.status,
        reason=reply.reason or "",
        headers=reply.raw_headers,
        body=body.sent,
        truncated=body.truncated,
        address=reply.address,
    )


def _plainly(error: Exception) -> Exception:
    """aiohttp's messages quote the request. These are Scrapy's own types, which its retry middleware knows."""
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        reason = getattr(error.certificate_error, "verify_message", "")
        if getattr(error.certificate_error, "verify_code", 0) in _NO_ISSUER:
            return IncompleteChainError()
        return CertificateError(f"certificate not valid: {reason}")
    if isinstance(error, aiohttp.ClientSSLError | ssl.SSLError):
        return exceptions.DownloadFailedError("TLS handshake failed")
    if isinstance(error, aiohttp.ClientConnectorError):
        reason = os.strerror(error.errno).lower() if error.errno else "connection refused"
        if isinstance(error, aiohttp.ClientProxyConnectionError):
            return LocalError(f"proxy: {reason}")
        if error.errno in (None, errno.ECONNREFUSED):
            return exceptions.DownloadConnectionRefusedError(reason)
        return (LocalError if error.errno in _OUR_OWN else exceptions.DownloadFailedError)(reason)
    if isinstance(error, aiohttp.ClientPayloadError | aiohttp.http.HttpProcessingError):
        return exceptions.ResponseDataLossError("the body was cut short")
    if isinstance(error, ValueError):
        return LastingError("the request cannot be sent")
    return exceptions.DownloadFailedError("connection lost")


def _from_proxy(status: int) -> Exception:
    """Only its 5xx or 404 says that the site cannot be reached. Any other refusal is the proxy's own."""
    if status >= 500 or status == HTTPStatus.NOT_FOUND:
        return exceptions.DownloadFailedError(f"the proxy answers {status}")
    if status == HTTPStatus.FORBIDDEN:
        return exceptions.IgnoreRequest("the proxy forbids it")
    return LocalError(f"proxy: {status} {responses.get(status, '')}".rstrip())
