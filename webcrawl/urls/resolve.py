"""From what a page or a user wrote to the URL that a browser would request."""

import re
from urllib.parse import quote_from_bytes

from ada_url import URL, join_url

from webcrawl.urls.hosts import is_this_machine, origin_of

C0_OR_SPACE = "".join(map(chr, range(0x21)))

# Python's nearest encoder, where its name differs from the WHATWG one or covers less.
_CODECS = {
    "Big5": "big5hkscs",
    "EUC-KR": "cp949",
    "ISO-8859-8-I": "iso8859-8",
    "Shift_JIS": "cp932",
    "windows-874": "cp874",
    "x-mac-cyrillic": "mac-cyrillic",
    "x-user-defined": "ascii",
}
_MAX_SHARED, _MAX_FOLDERS = 20 << 20, 2000
_QUERY_SAFE = "".join(chr(code) for code in range(0x21, 0x7F) if chr(code) not in "\"#<>'")
# Such as ../a/b.html, /a?b=c or https://example.com/a: it has no port, no punycode and nothing to escape.
_PLAIN_LINK = re.compile(
    r"(?:(?P<up>(?:\.\./)*)(?=\w)|/(?!/)|https?://(?:[a-z\d]+(?:-[a-z\d]+)*\.)+[a-z]+/)"
    r"[A-Za-z0-9_./-]*(?:\?[\w.=&@+%-]*)?",
    re.ASCII,
)
_HIDDEN_MAIL = "/cdn-cgi/l/email-protection"  # a mailto: link, which a CDN's script restores
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_USER_AND_PASSWORD = re.compile(r"[^/?#:@]+:[^/?#]*@")


def resolve(href: str, base: str, encoding: str = "UTF-8") -> str | None:
    """The absolute URL, or None if it does not parse or is not http(s)."""
    if not href.isascii() and not encoding.startswith("UTF-") and encoding != "replacement":
        href = _encode_query(href, _CODECS.get(encoding, encoding))
    try:
        url = join_url(base, href)
    except ValueError:
        return None
    return url if url.startswith(("http://", "https://")) and _HIDDEN_MAIL not in url else None


class _Resolved:
    """By folder and encoding, the links that have been resolved."""

    def __init__(self) -> None:
        self._folders: dict[tuple[str, str], dict[str, str]] = {}
        self.size = 0  # bytes, roughly

    def of(self, folder: str, encoding: str) -> dict[str, str]:
        if self.size > _MAX_SHARED or len(self._folders) > _MAX_FOLDERS:
            self._folders, self.size = {}, 0
        if (folder, encoding) not in self._folders:
            self.size += len(folder) + 300
        return self._folders.setdefault((folder, encoding), {})


_shared = _Resolved()


class Base:
    """Resolves the links of one document. Pages in one folder share their results."""

    def __init__(self, url: str, encoding: str) -> None:
        self._url = url
        self._encoding = encoding
        path = url.partition("#")[0].partition("?")[0]
        self._folder = path[: path.rfind("/") + 1]
        self._most_up = 3 * (self._folder.count("/") - 3)  # characters of "../"
        self.resolved = _shared.of(self._folder, encoding)

    def resolve(self, href: str) -> str | None:
        if url := self.resolved.get(href):
            return url
        if not (url := self._join(href)):
            url = resolve(href, self._url, self._encoding)
            # "?q" and "http:?q" are relative to the whole URL, not to its folder.
            is_trimmed = href[:1] > " " and href[-1] > " "
            if not (url and is_trimmed and href[0] not in "?#" and ("//" in href[:8] or ":" not in href)):
                return url
        self.resolved[href] = url
        _shared.size += len(href) + len(url) + 200
        return url

    def _join(self, href: str) -> str | None:
        """The usual link, which the URL parser would not change and takes five times as long."""
        if not (match := _PLAIN_LINK.fullmatch(href)) or "cdn-cgi" in href:
            return None
        if (up := match.end("up")) >= 0:
            if up > self._most_up or "/." in (path := href[up:]):
                return None
            return f"{self._folder.rsplit('/', up // 3 + 1)[0]}/{path}"
        if self._most_up < 0 or "/." in href:
            return None
        return origin_of(self._folder) + href if href[0] == "/" else href


def _encode_query(href: str, codec: str) -> str:
    """WHATWG URL, "percent-encode after encoding": only the query uses the page's charset."""

    def escape(match: re.Match[str]) -> str:
        try:
            return quote_from_bytes(match[0].encode(codec), _QUERY_SAFE)
        except UnicodeEncodeError:
            return f"%26%23{ord(match[0])}%3B"

    before_fragment, hash_, fragment = href.partition("#")
    path, mark, query = before_fragment.partition("?")
    return path + mark + _NOT_ASCII.sub(escape, query) + hash_ + fragment


def from_address_bar(typed: str) -> URL:
    """Read an address as a person types it. A ValueError says what is wrong and repeats no password."""
    typed = typed.strip()
    has_scheme = _SCHEME.match(typed) and not _USER_AND_PASSWORD.match(typed)
    if typed.lower().startswith(("http:", "https:")):
        has_scheme = True
    elif has_scheme:
        raise ValueError(f"only http and https can be crawled, not {typed.partition(':')[0]}:")
    try:
        if typed.startswith(("/", ".")) and not typed.startswith("//"):
            raise ValueError
        url = URL(typed if has_scheme else f"http://{typed}")
    except ValueError:
        raise ValueError("that is not a web address") from None
    if has_scheme or is_this_machine(url.hostname) or re.search(r"^[^/]*:80(/|$)", typed):
        return url
    return URL(f"https://{typed}")


def without_credentials(url: str) -> str:
    if "@" not in url:
        return url
    scheme, _, authority, rest = url.split("/", 3)
    return f"{scheme}//{authority.rpartition('@')[2]}/{rest}"


def as_requested(url: str) -> str:
    """Return the URL without the parts that a request leaves out: a fragment, a user and a password."""
    return without_credentials(url.partition("#")[0])
