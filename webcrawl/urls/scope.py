"""Which URLs belong to the site."""

import re
import sys
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from webcrawl.urls.hosts import after_origin, host_of, name_and_port, origin_of, registered_domain

ScopeName = Literal["path", "host", "domain", "any"]

_FILE_NAME = re.compile(r"\.[a-z][a-z0-9]{1,4}$", re.IGNORECASE)
_WHOLE_SITE = frozenset({"/"})  # one object, as there may be many thousands of sites


class Scope:
    """Covers the surroundings of its roots: the start URLs, and where they land."""

    def __init__(self, name: ScopeName, start_urls: Iterable[str], start_pages: Iterable[str] = ()) -> None:
        self._name = name
        self._folders: dict[tuple[str, str], frozenset[str]] = {}
        self._site = lru_cache(maxsize=4096)(self._site_of)
        self.first_root: tuple[str, ...] = ()  # all that starts so is covered: a shortcut for the usual link
        self.covers = lru_cache(maxsize=4096)(self._covers)
        self.size = 0  # how often it has grown
        self.start_hosts: set[str] = set()
        self._domains: set[str] = set()
        self._named: set[str] = set()  # the last segments of the start URLs' folders
        for url in start_urls:
            self._named.add(_last_segment(folder := _folder(url)))
            self._add(url, folder)
        for url in start_pages:
            self.add(url)

    def add(self, start_page: str) -> bool:
        """Returns whether the scope grew. If /docs/ leads to /en/docs/intro, that is one page of /en/docs/."""
        folder = _folder(start_page)
        if _last_segment(folder) not in self._named and folder.count("/") > 2:
            path = after_origin(start_page).partition("?")[0]
            folder = path[: path.rfind("/") + 1]
        return self._add(start_page, folder)

    def _add(self, root: str, folder: str) -> bool:
        self.start_hosts.add(host_of(root))
        origin, folder = origin_of(root), folder if self._name == "path" else "/"
        self.first_root = self.first_root or (origin + folder,)
        if self._name == "domain":
            self._domains.add(self._site(origin)[0])
        known = self._folders.get(self._site(origin), frozenset())
        if self._name == "any" or _lies_in(folder, known):
            return False
        self._folders[self._site(origin)] = _WHOLE_SITE if folder == "/" else known | {folder}
        self.covers.cache_clear()
        self.size += 1
        return True

    def is_own_host(self, host: str) -> bool:
        if self._name != "domain" or host in self.start_hosts:
            return host in self.start_hosts
        return self._site(f"http://{host}")[0] in self._domains

    def _covers(self, url: str) -> bool:
        if url.startswith(self.first_root) or self._name == "any":
            return True
        origin = origin_of(url)
        folders = self._folders.get(self._site(origin))
        return folders is not None and _lies_in(f"{url[len(origin) :].partition('?')[0]}/", folders)

    def _site_of(self, origin: str) -> tuple[str, str]:
        name, port = name_and_port(origin)
        return sys.intern(
            registered_domain(name) if self._name == "domain" else name.removeprefix("www.")
        ), port


def _lies_in(path: str, folders: frozenset[str]) -> bool:
    return "/" in folders or any(path[: slash.end()] in folders for slash in re.finditer("/", path[:2000]))


def _last_segment(folder: str) -> str:
    return folder[:-1].rpartition("/")[2]


def _folder(url: str) -> str:
    """/docs/, /docs and /docs/index.html all stand for /docs/."""
    path = after_origin(url).partition("?")[0]
    if _FILE_NAME.search(path) or path.endswith("/"):
        return path[: path.rfind("/") + 1]
    return path + "/"
