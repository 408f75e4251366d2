"""What answers in the site's place: a build folder, a staging server or WARC files."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from webcrawl.errors import UsageError
from webcrawl.options import Options
from webcrawl.options.limits import EVERY_HOST, Politeness
from webcrawl.options.secrets import PASSWORD_VARIABLE, Secrets
from webcrawl.options.starts import Starts, requested, typed_url
from webcrawl.urls.hosts import after_origin, host_of, is_local, origin_of, site_key

_ARCHIVES = (".warc", ".warc.gz", ".warc.gz.open")


@dataclass(frozen=True)
class StandIn:
    start_url: str
    folder: Path | None = None
    server: str = ""  # an origin
    archives: tuple[Path, ...] = ()

    @property
    def name(self) -> str:
        return self.server or str(self.folder or os.path.commonpath(self.archives))

    @cached_property
    def _own_site(self) -> str:
        return site_key(origin_of(self.start_url))

    def covers(self, url: str) -> bool:
        """The start URL's host, over http or https, with or without www. An archive answers for all hosts."""
        return bool(self.archives) or site_key(origin_of(url)) == self._own_site

    def paced(self, politeness: Politeness) -> Politeness:
        host = host_of(self.start_url)
        if self.archives:
            return replace(politeness, folder_host=EVERY_HOST)
        if self.folder:
            return replace(politeness, local_host=host, folder_host=host)
        return replace(politeness, local_host=host) if is_local(self.server) else politeness


def is_url(typed: str) -> bool:
    """Return whether it is an address and not a path. A folder that exists wins, though it be named example.com."""
    first = typed.partition("/")[0].strip(".")
    return not os.path.isdir(typed) and (first == "localhost" or "." in first or ":" in first)  # noqa: PTH112


def read_source(options: Options, starts: Starts, secrets: Secrets) -> StandIn | None:
    if not options.source:
        return None
    if options.warc:
        raise UsageError(
            "-a warc archives what the site itself answers, and not -a source. Leave one of them out."
        )
    if (options.served_by or options.redirects) and not os.path.isdir(Path(options.source).expanduser()):  # noqa: PTH112
        raise UsageError(
            "-a served_by and -a redirects are for a build folder, and the source is none. Leave them out."
        )
    if archives := _archives(Path(options.source).expanduser()):
        return StandIn(starts.urls[0], archives=archives)
    # One start URL may show under which path the site lies. A list of them says nothing of that.
    start = starts.urls[0] if len(starts.urls) == 1 else origin_of(starts.urls[0]) + "/"
    if options.moves and options.start_url:  # the moves may lead to other hosts, which answer for themselves
        start = origin_of(requested(typed_url("the start URL", options.start_url))) + "/"
    elif len({site_key(origin_of(url)) for url in starts.urls}) > 1:
        raise UsageError(
            "a source answers for one host, and the start file has several. Crawl one site at a time."
        )
    if not is_url(options.source):
        folder = Path(options.source).expanduser()
        if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir can raise)
            shown = options.source.rpartition("@")[2]
            raise UsageError(f"-a source={shown}: there is no such folder. Name a build's folder, or a URL.")
        return StandIn(start, folder=folder.resolve())
    address = typed_url("-a source", options.source)
    server = origin_of(requested(address))
    if not after_origin(start).startswith(address.pathname):
        raise UsageError(f"source: a staging server must have the site's own paths. Type only {server}/.")
    is_downgrade = start.startswith("https:") and server.startswith("http:") and not is_local(server)
    if is_downgrade and secrets.are_present:
        raise UsageError(
            f"-a source={server} would get the site's login unencrypted. Type its https:// address."
        )
    if address.username or address.password:
        password = unquote(address.password) or os.environ.get(PASSWORD_VARIABLE, "")
        secrets.grant_basic(server, unquote(address.username), password)
    return StandIn(start, server=server)


def _archives(path: Path) -> tuple[Path, ...]:
    """A file, or the WARC files of a folder or of a crawl's. A site's build may offer some for download."""
    if os.path.isfile(path) or (path.name.endswith(_ARCHIVES) and not os.path.isdir(path)):  # noqa: PTH112, PTH113
        return (path.resolve(),)
    if not os.path.isdir(path) or any(path.glob("index.htm*")):  # noqa: PTH112
        return ()
    files = (*path.glob("*.warc*"), *path.glob("warc/*.warc*"))
    return tuple(sorted(file.absolute() for file in files if file.name.endswith(_ARCHIVES)))
