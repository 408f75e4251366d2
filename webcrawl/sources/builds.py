"""Finds the address at which a build folder is meant to be served."""

import os
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from scrapy.http import HtmlResponse

from webcrawl.errors import UsageError
from webcrawl.extract.pages import read
from webcrawl.extract.reading import Reading, Role
from webcrawl.options.files import read_bytes
from webcrawl.sources.files import INDEXES, BuildFiles
from webcrawl.store.sqlite import FILE_NAME
from webcrawl.urls.hosts import after_origin, origin_of, path_of

_SITEMAPS = ("sitemap.xml", "sitemap.xml.gz", "sitemap_index.xml", "sitemap-index.xml")


def site_address(folder: Path) -> str:
    """From its front page's canonical link or its sitemap. Failing those, a name that no real host has."""
    folder = folder.resolve()
    name = re.sub("[^a-z0-9]+", "-", folder.name.lower())[:60].strip("-") or "site"
    unknown = f"http://{name}.invalid/"

    if not (index := _first(folder, INDEXES, unknown)):
        if (folder / FILE_NAME).is_file():
            raise UsageError(f"{folder} is a crawl's folder, not a site's. Type: audit --crawl {folder}")
        raise UsageError(f"{folder} has no index.html. Name the first page: audit URL --source FOLDER")
    canonical = read(index, unknown, Reading()).canonical.partition("?")[0]
    path = after_origin(canonical).strip("/") if canonical else ""
    if path and os.path.isdir(folder / path):  # noqa: PTH112 (Path.is_dir can raise)
        # A site at /docs/ may have a docs folder of its own, which is then /docs/docs/.
        inner = _first(folder, [f"{path}/{name}" for name in INDEXES], unknown)
        if not inner or _is_nested(inner, f"/{path}/"):
            return f"{origin_of(canonical)}/{path}/"
    sitemap = _first(folder, _SITEMAPS, unknown)
    listed = [link.url for link in read(sitemap, unknown, Reading(), Role.SITEMAP).links] if sitemap else []
    named = _root([canonical] if canonical else [], folder)
    # A canonical link with no host, such as /project/, still gives the path.
    return (_root(listed, folder) if named.startswith(unknown) or not named else "") or named or unknown


def find_mount(folder: Path, start_url: str, *, is_listed: bool) -> str:
    """Return the path at which the folder is served: /docs/, if the start URL is there and the folder has no docs.

    A start URL that `is_listed` in a file may be any page, or an old one, so the build alone tells then.
    """
    files, start = BuildFiles(folder), path_of(start_url)
    if is_listed:
        return path_of(site_address(folder)) if files.index("") else "/"
    inner = start.endswith("/") and _first(folder, [start[1:] + name for name in INDEXES], start_url)
    if inner and start != "/" and _is_nested(inner, start):
        return start
    segments = start.split("/")
    for count in range(1, len(segments) + 1):
        if files.page("/".join(segments[count:])) and (count < len(segments) or "." not in segments[-1]):
            return "/".join(segments[:count]) + "/"
    return "/"


def _first(folder: Path, names: Sequence[str], url: str) -> HtmlResponse | None:
    files = BuildFiles(folder)
    for file in map(files.file, names):
        if file and not files.leads_out(file):
            body = read_bytes("the build's", Path(file.path))
            return HtmlResponse(url, body=body, headers={"Content-Type": "text/html"})
    return None


def _is_nested(index: HtmlResponse, path: str) -> bool:
    """Whether the build's docs/index.html calls itself /docs/docs/, so that the whole build is at /docs/."""
    canonical = read(index, index.url, Reading()).canonical
    return bool(canonical) and (path_of(canonical) + "/").startswith(path + path[1:])


def _root(urls: list[str], folder: Path) -> str:
    """The URL of the folder itself: what they all start with, less the part that names a folder in it."""
    if not urls:
        return ""
    origin = origin_of(urls[0])
    paths = [url[len(origin) :].partition("?")[0] for url in urls if origin_of(url) == origin]
    # The front page may be named as /docs/, /docs or /docs/index.html.
    folders = (path if "." not in path.rpartition("/")[2] else posixpath.dirname(path) for path in paths)
    segments = list(filter(None, posixpath.commonpath(list(folders)).split("/")))
    kept = next(n for n in range(len(segments) + 1) if folder.joinpath(*segments[n:]).is_dir())
    return "/".join([origin, *segments[:kept], ""])
