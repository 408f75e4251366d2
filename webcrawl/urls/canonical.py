"""The canonical form, which decides which URLs are one page."""

import re
import string
from collections.abc import Collection

from ada_url import normalize_url

from webcrawl.signatures import any_of
from webcrawl.urls.resolve import as_requested
from webcrawl.urls.routes import route_of

_NOISE = re.compile(any_of("parameters", "tracking", "sessions"), re.IGNORECASE)
_PATH_SESSION = re.compile(r";jsessionid=[^/;]*", re.IGNORECASE)
_ESCAPE = re.compile(r"(%[0-9a-fA-F]?)?%([0-9a-fA-F]{2})")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")


def in_doubt(urls: list[str]) -> set[str]:
    """Return the URLs that the canonical form may change. The others are canonical whatever the options."""
    together = "".join(urls)
    return {url for sign in "?%;@#" if sign in together for url in urls if sign in url}


class Canonicalizer:
    def __init__(
        self, *, drop: Collection[str] = (), keep: Collection[str] = (), routes: bool = False
    ) -> None:
        """With `routes`, a route in the fragment is kept."""
        self._routes = routes
        self._drop = frozenset(drop)
        self._keep = frozenset(keep)

    def __call__(self, url: str, *, sort: bool = True) -> str:
        """`url` is a WHATWG serialisation, as `resolve` gives."""
        if not ("?" in url or "%" in url or ";" in url or "@" in url or "#" in url):
            return url
        route = self._tidy(route_of(url), sort) if self._routes and "#" in url else ""
        # A router draws the same page for an empty route as for none.
        return self._tidy(as_requested(url), sort) + ("" if route in ("#/", "#!/") else route)

    def _tidy(self, url: str, sort: bool) -> str:
        url = _ESCAPE.sub(_normalize_escape, url)
        path, _, query = url.partition("?")
        if _PATH_SESSION.search(path) and path[0] != "#" and self._drops("jsessionid"):
            path = normalize_url(_PATH_SESSION.sub("", path))  # what is left may be a dot segment
        if self._drop and ";" in query:  # some applications put that between their parameters
            parts = [part for part in re.split("(?=[&;])", f"&{query}") if _name(part[1:]) not in self._drop]
            query = "".join(parts)[1:]
        parameters = [part for part in query.split("&") if not self._drops(_name(part))]
        query = "&".join(sorted(parameters, key=lambda part: (not part, _name(part))) if sort else parameters)
        return f"{path}?{query}" if query else path

    def _drops(self, name: str) -> bool:
        if name in self._keep:
            return False
        if name in self._drop or "*" in self._drop:
            return True
        return "*" not in self._keep and _NOISE.fullmatch(name) is not None


def _name(parameter: str) -> str:
    return parameter.partition("=")[0]


def _normalize_escape(match: re.Match[str]) -> str:
    stray, digits = match.groups()
    character = chr(int(digits, 16))
    # After a stray "%", decoding could spell a new escape.
    if character in _UNRESERVED and not stray:
        return character
    return f"{stray or ''}%{digits.upper()}"
