"""Scrapy's download handler for http and https, on aiohttp."""

import asyncio
import errno
import os
import ssl
from functools import cache, lru_cache, partial
from http import HTTPStatus
from http.client import responses
from ipaddress import ip_address
from time import monotonic

import aiohttp
from scrapy import Request, exceptions
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from yarl import URL

from webcrawl.download.body import Body, BodyReader, response_of
from webcrawl.download.bulk import BulkGate
from webcrawl.download.client import PROXY_NOT_HTTP, Answer, Client
from webcrawl.download.failures import LastingError, LocalError, SlowBodyError, StaleConnectionError
from webcrawl.download.guard import Guard
from webcrawl.download.requests import fetch_of
from webcrawl.download.tls import tls_context
from webcrawl.errors import UsageError
from webcrawl.extract.document import declared_type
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
        self._clients: dict[tuple[bool, float], Client] = {}
        self._tls = cache(partial(tls_context, crawler.settings))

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
                    answer.connection.release()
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

    async def _send(self, request: Request, *, is_retry: bool = False) -> Answer:
        url, meta = request.url, request.meta
        origin = origin_of(url)
        try:
            proxy = meta["proxy"] if "proxy" in meta else self._proxies.for_url(url)
        except UsageError as error:
            raise exceptions.IgnoreRequest(str(error)) from None
        if proxy:
            self._guard.check_proxied(URL(url, encoded=True).raw_host or "")
            proxy = proxy if "://" in proxy else f"http://{proxy}"
        headers = {
            name: value for name, values in dict.items(request.headers) if (value := b", ".join(values))
        }
        # Secrets are added here, last, so that no redirect or retry can carry them elsewhere.
        if secrets := self._secrets.headers.get(origin):
            headers |= {name.encode(): value.encode() for name, value in secrets.items() if value}
        # A kept connection that the server has closed must not fail a second try, or what cannot be sent twice.
        is_retry |= request.method not in ("GET", "HEAD") or bool(
            (fetch := fetch_of(request)) and fetch.failures
        )
        client = self._client(bool(proxy), 0 if is_retry else _KEEP_ALIVE[_is_local(origin)])
        answer = await client.send(request.method, url, headers, request.body, proxy or "")
        if proxy and answer.head.code == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
            answer.connection.close()
            raise _from_proxy(answer.head.code)
        return answer

    def _respond(self, request: Request, answer: Answer, headers: Headers, kind: str, body: Body) -> Response:
        response = response_of(request, answer.head.code, headers, kind, body)
        response.ip_address = _address(answer.address) if answer.address else None
        response.protocol = _protocol(answer)
        if body.is_large:
            self._gate.admit(response)
        if "cut" in body.flags:  # a part of a body must not stand for the whole
            request.meta["dont_cache"] = True
        if (stop := body.stop) and stop.fail:
            stop.response = response
            raise stop
        return response

    def _client(self, proxied: bool, keep_alive: float) -> Client:
        if (proxied, keep_alive) not in self._clients:
            bind = self.crawler.settings["DOWNLOAD_BIND_ADDRESS"]
            resolve = self._guard.resolve_proxy if proxied else self._guard.resolve
            self._clients[proxied, keep_alive] = Client(
                resolve, self._tls, keep_alive, (bind, 0) if isinstance(bind, str) else bind
            )
        return self._clients[proxied, keep_alive]

    async def close(self) -> None:
        for client in self._clients.values():
            await client.close()


def _read_head(request: Request, answer: Answer) -> tuple[Headers, str]:
    """Its headers and its declared media type."""
    meta = request.meta
    meta["download_latency"], meta["download_sent"] = monotonic() - answer.written, answer.written
    headers = Headers()
    for name, value in answer.head.raw_headers:
        dict.setdefault(headers, name.title(), []).append(value)
    return headers, declared_type(answer.head.headers.get("Content-Type", ""))


def _protocol(answer: Answer) -> str:
    return "HTTP/1.1" if answer.head.version.minor else "HTTP/1.0"


def _transfer(request: Request, answer: Answer, body: Body) -> Transfer:
    return Transfer(
        request=request,
        request_headers=list(answer.request_headers.items()),
        protocol=_protocol(answer),
        status=answer.head.code,
        reason=answer.head.reason,
        headers=answer.head.raw_headers,
        body=body.sent,
        truncated=body.truncated,
        address=answer.address,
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
        return _from_proxy(error.status)
    if isinstance(error, aiohttp.ClientPayloadError | aiohttp.http.HttpProcessingError):
        return exceptions.ResponseDataLossError("the body was cut short")
    if isinstance(error, aiohttp.ClientResponseError):  # only a request for a tunnel raises it
        return LocalError(PROXY_NOT_HTTP)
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
