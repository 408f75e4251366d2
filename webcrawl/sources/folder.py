"""Answers from a build folder, as its static host would."""

import hashlib
import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from time import monotonic
from urllib.parse import quote

from scrapy import Request
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest
from scrapy.http import HtmlResponse, Response, TextResponse

from webcrawl.extract.headers import REDIRECTS
from webcrawl.extract.pdf import PDF_TYPE
from webcrawl.plan import Plan
from webcrawl.sources.builds import find_mount
from webcrawl.sources.files import INDEXES, BuildFiles, File
from webcrawl.sources.hosting import find_hosting, type_of
from webcrawl.sources.redirects import REWRITE, UNESCAPED, Rule
from webcrawl.sources.source import FILE, Source
from webcrawl.store.builds import Build, RuleTarget
from webcrawl.transport.failures import CatchAllError
from webcrawl.urls.hosts import origin_of, path_of
from webcrawl.urls.resolve import resolve

_PAGES = (".html", ".htm", ".xhtml")
_READ = ("xml", "gzip", "json", "javascript")  # the endings of types, besides text/*
_AT_THE_ROOT = ("/robots.txt", "/sitemap.xml")
_SHOWN_AS_CODE = re.compile(rb"<(pre|code|script|textarea|template)\b.*?</\1", re.DOTALL | re.IGNORECASE)
# A statement on a line of its own or right after a tag, or an address that is still to be filled in.
_TEMPLATE_SYNTAX = re.compile(
    rb"""(?:^[ \t]*|>)(?:\{%-?\s*(?:block|extends|for|if|include|macro|set)\b"""
    rb"""|\{\{-?\s*(?:block|define|partial|range)\b"""
    rb"""|<%|<\?php)|(?:href|src)=["']?\{\{""",
    re.MULTILINE,
)


class FolderSource(Source):
    build: Build

    def __init__(self, folder: Path, start_url: str, plan: Plan) -> None:
        options = plan.options
        self._files = BuildFiles(folder)
        hosting = find_hosting(folder, options.served_by, options.redirects)
        self._host, self._rules = hosting.host, hosting.rules
        self._max_size = plan.limits.body_size
        self._read_types = (*_READ, PDF_TYPE) if plan.reading.reads_pdf else _READ
        self._mount = find_mount(folder, start_url, is_listed=bool(options.start_file or options.moves))
        self._origin = origin_of(start_url)
        targets = [
            RuleTarget(rule.place, rule.source, rule.target, plan.canonical(url))
            for rule in self._rules.all
            if rule.has_fixed_target and (url := resolve(rule.target, start_url))
        ]
        sign = str(hosting.sign) if hosting.sign else None
        self.build = Build(str(folder), self._url(""), self._host.name, sign, targets, self._rules.unfollowed)

    async def answer(self, request: Request) -> Response:
        began, url = monotonic(), request.url
        found = self._find(path_of(url))
        rules = self._rules.matching(url) if self._rules.all else ()
        if applying := next(((rule, to) for rule, to in rules if rule.is_forced or not found), None):
            response = self._obey(request, *applying)
        elif isinstance(found, str):
            location = quote(os.fsencode(found), UNESCAPED) + "".join(url.partition("?")[1:])
            response = Response(url, self._host.status, {"Location": origin_of(url) + location})
        else:
            response = self._serve(request, found) if found else self._refuse(url)
        request.meta["download_latency"] = monotonic() - began
        return response

    def other_pages(self, met: Collection[str]) -> list[str]:
        known = {file.path for url in met if isinstance(file := self._find(path_of(url)), os.DirEntry)}
        urls = []
        for path, file in self._files.walk():
            if file.name.endswith(_PAGES) and file.path not in known:
                if _is_template(file):
                    self.build.templates.append(self._files.path_of(file))
                else:
                    urls.append(self._url(path.removesuffix(INDEXES[0]) if file.name == INDEXES[0] else path))
        # The rules' targets, unless they are among those files.
        targets = {
            one.url for one in self.build.targets if not isinstance(self._find(path_of(one.url)), os.DirEntry)
        }
        return [*sorted(urls), *sorted(targets)]

    def _url(self, path: str) -> str:
        return self._origin + quote(os.fsencode(self._mount + path), UNESCAPED)

    def _find(self, whole_path: str) -> File | str | None:
        """Return the file that the host would serve, or the path to which it would redirect."""
        if whole_path + "/" == self._mount:
            return self._mount
        if not (whole_path.startswith(self._mount) or whole_path in _AT_THE_ROOT):
            return None
        files, host, path = self._files, self._host, whole_path.removeprefix(self._mount)
        if not path:
            return files.index("")
        if exact := files.file(path):
            if not path.endswith(".html"):
                return exact
            is_index = exact.name == INDEXES[0]
            stem = path.removesuffix(INDEXES[0]).rstrip("/") if is_index else path.removesuffix(".html")
            return self._as_spelt(exact, stem, (host.folder if is_index else host.file)[2])
        stem, spelling = path.removesuffix("/"), int(path.endswith("/"))
        as_folder, as_file = (files.index(stem), host.folder), (files.file(f"{stem}.html"), host.file)
        for file, actions in (
            (as_folder, as_file) if host.prefers_folder or spelling else (as_file, as_folder)
        ):
            if file and actions[spelling] != "missing":
                return self._as_spelt(file, stem, actions[spelling])
        return None

    def _as_spelt(self, file: File, stem: str, action: str) -> File | str:
        if action == "serve" or self._files.leads_out(file):
            return file
        return self._mount + stem + ("/" if stem and action == "/a/" else "")

    def _obey(self, request: Request, rule: Rule, target: str) -> Response:
        url, path, place = request.url, path_of(target), f"{Path(rule.place.file).name}:{rule.place.line}"
        if rule.status != REWRITE:
            return Response(url, rule.status, {"Location": target} if rule.status in REDIRECTS else {})
        if origin_of(target) != origin_of(url) or path.startswith(tuple(self._host.own_paths)):
            raise IgnoreRequest(f"{place} passes it to another server")
        file = self._files.page(path.removeprefix(self._mount))
        # A page in the place of a picture or a script is of no use to a browser.
        is_file = type_of(path_of(url).rpartition(".")[2]) not in ("text/html", "application/octet-stream")
        if not file or (rule.is_catch_all and is_file and file.name.endswith(_PAGES)):
            return Response(url, 404)
        if rule.is_catch_all and file.name.endswith(_PAGES) and not self._find(path_of(url)):
            raise CatchAllError(
                f"the build has no such page: only the catch-all rewrite at {place} answers it"
            )
        return self._serve(request, file)

    def _refuse(self, url: str) -> Response:
        path = path_of(url)
        if path.startswith(tuple(self._host.own_paths)):
            raise IgnoreRequest(f"{self._host.name} answers it by code")
        # A link to one of the build's own files that forgets the base path is dead. The host's front page may be meant.
        if path.startswith(self._mount) or path in _AT_THE_ROOT or (path != "/" and self._files.page(path)):
            return Response(url, 404)
        raise IgnoreRequest(f"outside {self._mount}, which is all that the source folder holds")

    def _serve(self, request: Request, file: File) -> Response:
        if self._files.leads_out(file):
            raise IgnoreRequest("a symbolic link out of the source folder")
        url, content_type = request.url, type_of(file.name.rpartition(".")[2])
        is_read = content_type.startswith("text/") or content_type.endswith(self._read_types)
        try:
            with open(file.path, "rb", buffering=0) as opened:  # noqa: PTH123
                size = os.fstat(opened.fileno()).st_size
                if self._max_size and size > self._max_size:
                    if "html" in content_type:
                        raise DownloadCancelledError(f"over {self._max_size:,} bytes (DOWNLOAD_MAXSIZE)")
                    is_read = False
                body = opened.read(size) if is_read else b""
        except OSError:
            return Response(url, 403)
        request.meta[FILE] = self._files.path_of(file)
        headers = {b"Content-Type": [content_type.encode()], b"Content-Length": [b"%d" % size]}
        if is_read:  # a build touches every file, so only the content can tell what has changed
            headers[b"Etag"] = [b'"%b"' % hashlib.sha1(body).hexdigest()[:20].encode()]
            if request.headers.getlist(b"If-None-Match") == headers[b"Etag"]:
                return Response(url, 304)
        kind = HtmlResponse if "html" in content_type else TextResponse if is_read else Response
        response = kind(url, body=body, flags=[] if is_read else ["cut"])
        dict.update(response.headers, headers)
        return response


def _is_template(file: File) -> bool:
    with suppress(OSError), open(file.path, "rb") as opened:  # noqa: PTH123
        start = opened.read(1 << 18)
        return bool(
            _TEMPLATE_SYNTAX.search(start) and _TEMPLATE_SYNTAX.search(_SHOWN_AS_CODE.sub(b"", start))
        )
    return False
