"""Finds the address at which a build folder is meant to be served."""

import os
import posixpath
import re
from pathlib import Path

from scrapy.http import HtmlResponse

from webcrawl.errors import UsageError
from webcrawl.extract.pages import read
from webcrawl.extract.reading import Reading, Role
from webcrawl.options.files import read_bytes
from webcrawl.sources.folder import INDEXES, is_nested
from webcrawl.store.sqlite import FILE_NAME
from webcrawl.urls.hosts import origin_of

_SITEMAPS = ("sitemap.xml", "sitemap.xml.gz", "sitemap_index.xml", "sitemap-index.xml")


def site_address(folder: Path) -> str:
    """From its front page's canonical link or its sitemap. Failing those, a name that no real host has."""
    folder = folder.resolve()
    name = re.sub("[^a-z0-9]+", "-", folder.name.lower())[:60].strip("-") or "site"
    unknown = f"http://{name}.invalid/"

    def first(names: tuple[str, ...]) -> HtmlResponse | None:
        files = ((folder / name).resolve() for name in names)
        path = next((file for file in files if file.is_relative_to(folder) and file.is_file()), None)
        headers = {"Content-Type": "text/html"}
        return HtmlResponse(unknown, body=read_bytes("the build's", path), headers=headers) if path else None

    if not (index := first(INDEXES)):
        if (folder / FILE_NAME).is_file():
            raise UsageError(f"{folder} is a crawl's folder, not a site's. Type: audit --crawl {folder}")
        raise UsageError(f"{folder} has no index.html. Name the first page: audit URL --source FOLDER")
    canonical = read(index, unknown, Reading()).canonical.partition("?")[0]
    path = canonical[len(origin_of(canonical)) :].strip("/") if canonical else ""
    if path and os.path.isdir(folder / path):  # noqa: PTH112 (Path.is_dir can raise)
        # A site at /docs/ may have a docs folder of its own, which is then /docs/docs/.
        inner = first(tuple(f"{path}/{name}" for name in INDEXES))
        if not inner or is_nested(inner, f"/{path}/"):
            return f"{origin_of(canonical)}/{path}/"
    sitemap = first(_SITEMAPS)
    listed = [link.url for link in read(sitemap, unknown, Reading(), Role.SITEMAP).links] if sitemap else []
    named = _root([canonical] if canonical else [], folder)
    # A canonical link with no host, such as /project/, still gives the path.
    return (_root(listed, folder) if named.startswith(unknown) or not named else "") or named or unknown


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
