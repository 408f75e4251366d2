"""Answers from a build folder, as a static host would."""

import mimetypes
import os
import re
from collections.abc import Collection
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from time import monotonic
from urllib.parse import quote, unquote

from scrapy import Request
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest
from scrapy.http import HtmlResponse, Response, TextResponse

from webcrawl.extract.pages import read
from webcrawl.extract.pdf import PDF_TYPE
from webcrawl.extract.reading import Reading
from webcrawl.sources.source import Source
from webcrawl.urls.hosts import origin_of

INDEXES = ("index.html", "index.htm")
_PAGES = (".html", ".htm", ".xhtml")
# Error pages, and files that prove to a search engine who owns the site. Nothing is meant to link to them.
_UNLINKED = re.compile(
    r"/(?:(?:404|500|50x)(?:/index)?|google[\da-f]{16}|yandex_[\da-f]{16}|baidu_verify_[\w-]+)\.html$"
)
_AT_THE_ROOT = ("/robots.txt", "/sitemap.xml")
_UNESCAPED = "/!$&'()*+,;=:@[]|"  # as a browser leaves them in a path


class FolderSource(Source):
    """It looks paths up in listings of the folder and never joins them to it, so no URL leads outside."""

    def __init__(self, folder: Path, start_url: str, *, max_size: int, reads_pdf: bool) -> None:
        self._folder = folder
        self._root = str(folder)  # pathlib would cost a tenth of the crawl
        self._origin = origin_of(start_url)
        self._max_size = max_size
        self._read_types = ("xml", "gzip", "json", "javascript", *([PDF_TYPE] if reads_pdf else []))
        self._list = cache(self._list_folder)
        self._folder_at = lru_cache(maxsize=4096)(self._find_folder)
        self._mount = self._find_mount(_path(start_url))

    async def answer(self, request: Request) -> Response:
        began, path = monotonic(), _path(request.url)
        if path.startswith(self._mount) or path in _AT_THE_ROOT:
            found = self._find(path.removeprefix(self._mount))
        elif path + "/" == self._mount:
            found = self._root
        else:
            raise IgnoreRequest(f"outside {self._mount}, which is all that the source folder holds")
        if found is None:
            response = Response(request.url, 404)
        elif isinstance(found, str):
            address, mark, query = request.url.partition("?")
            response = Response(request.url, 301, {"Location": f"{address}/{mark}{query}"})
        elif found.is_symlink() and not self._holds(found):
            raise IgnoreRequest("a symbolic link out of the source folder")
        else:
            response = self._serve(request.url, found)
        request.meta["download_latency"] = monotonic() - began
        return response

    def other_pages(self, met: Collection[str]) -> list[str]:
        paths = (_path(url) for url in met)
        files = (self._find(path[len(self._mount) :]) for path in paths if path.startswith(self._mount))
        known = {file.path for file in files if isinstance(file, os.DirEntry)}
        urls, folders = [], [(self._root, self._mount)]
        for folder, path in folders:
            for name, entry in self._list(folder).items():
                if name.startswith(".") or entry.is_symlink():
                    continue
                if entry.is_dir():
                    folders.append((entry.path, f"{path}{name}/"))
                elif name.endswith(_PAGES) and entry.path not in known and not _UNLINKED.search(path + name):
                    page = path if name == INDEXES[0] else path + name
                    urls.append(self._origin + quote(os.fsencode(page), _UNESCAPED))
        return sorted(urls)

    def _find_mount(self, start: str) -> str:
        """The path at which the folder is served: /docs/, if the start URL is there and the folder has no docs."""
        segments = start.split("/")
        inner = self._find(start) if start != "/" and start.endswith("/") else None
        if isinstance(inner, os.DirEntry) and (not inner.is_symlink() or self._holds(inner)):
            with suppress(DownloadCancelledError):
                if is_nested(self._serve(self._origin + "/", inner), start):
                    return start
        for count in range(1, len(segments) + 1):
            if self._find("/".join(segments[count:])) and (count < len(segments) or "." not in segments[-1]):
                return "/".join(segments[:count]) + "/"
        return "/"

    def _find(self, path: str) -> os.DirEntry[str] | str | None:
        """A file, or the folder of a URL that lacks its last slash."""
        parents, _, name = path.rpartition("/")
        if not isinstance(folder := self._folder_at(parents), str):
            return folder
        entries = self._list(folder)
        for candidate in (name, f"{name}.html") if name else INDEXES:
            if entry := entries.get(candidate):
                if (entry.is_symlink() and not self._holds(entry)) or entry.is_file():
                    return entry
                if entry.is_dir() and any(index in self._list(entry.path) for index in INDEXES):
                    return entry.path
        return None

    def _find_folder(self, path: str) -> os.DirEntry[str] | str | None:
        """The folder, or the symbolic link by which the path leaves the build."""
        folder = self._root
        for name in filter(None, path.split("/")):
            entry = self._list(folder).get(name)
            if entry and entry.is_symlink() and not self._holds(entry):
                return entry
            if entry is None or not entry.is_dir():
                return None
            folder = entry.path
        return folder

    def _holds(self, link: os.DirEntry[str]) -> bool:
        return Path(os.path.realpath(link)).is_relative_to(self._folder)

    @staticmethod
    def _list_folder(folder: str) -> dict[str, os.DirEntry[str]]:
        """Names match exactly, as on the host, though this disk may ignore case."""
        listing = {}
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                with suppress(OSError):  # a symbolic link that cannot be followed, as in a loop, is no file
                    entry.is_dir()
                    listing[entry.name] = entry
        return listing

    def _serve(self, url: str, file: os.DirEntry[str]) -> Response:
        content_type = _type(file.name.rpartition(".")[2])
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
        kind = HtmlResponse if "html" in content_type else TextResponse if is_read else Response
        response = kind(url, body=body, flags=[] if is_read else ["cut"])
        headers = {b"Content-Type": [content_type.encode()], b"Content-Length": [b"%d" % size]}
        dict.update(response.headers, headers)
        return response


def is_nested(index: Response, path: str) -> bool:
    """Whether the build's docs/index.html calls itself /docs/docs/, so that the whole build is at /docs/."""
    canonical = read(index, index.url, Reading()).canonical if isinstance(index, HtmlResponse) else ""
    return bool(canonical) and (_path(canonical) + "/").startswith(path + path[1:])


def _path(url: str) -> str:
    return unquote(url[len(origin_of(url)) :].partition("?")[0].partition("#")[0], errors="surrogateescape")


@cache
def _type(extension: str) -> str:
    """By Python's own table, which is the same on every machine."""
    known = {".gz": "application/gzip", ".xhtml": "application/xhtml+xml", ".md": "text/markdown"}
    return (known | mimetypes.MimeTypes().types_map[True]).get(
        f".{extension.lower()}", "application/octet-stream"
    )
