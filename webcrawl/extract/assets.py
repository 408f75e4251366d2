"""Finds what an element or a stylesheet loads or names, as it is written."""

import re
from collections.abc import Iterator

from turbohtml import Element

from webcrawl.items import AssetUse

_SRCSET = re.compile(r"[\s,]*(\S*[^\s,])(?:,+(?=\s|$)|\s[^,]*|$)")
_LOADING_RELS = re.compile(r"stylesheet|icon|preload|manifest", re.IGNORECASE)
_FEED_TYPES = re.compile(r"application/(?:rss\+xml|atom\+xml|feed\+json)", re.IGNORECASE)
_PREVIEWS = ("og:image", "og:image:url", "og:image:secure_url", "twitter:image")
_CSS_NAME = r"(?:[\w-]|\\[\da-f]{1,6}\s?|\\.)++"
# CSS Syntax 4.3: just enough of its tokens to tell a URL from a comment or from another string.
_CSS_TOKEN = re.compile(
    r"/\*.*?(?:\*/|\Z)"
    r"""|(?P<string>"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?)"""
    r"""|(?P<url>(?<![\w-])(?:url|(?=[ur]{0,2}\\)NAME)\((?!\s*["'])(?:[^)\\]|\\.)*+\)?)"""
    r"|(?P<rule>@NAME)|(?P<call>(?<![\w-])(?:NAME)?\()|(?P<close>\))|(?P<end>[;{])".replace(
        "NAME", _CSS_NAME
    ),
    re.IGNORECASE | re.DOTALL,
)
_MAY_NAME_A_FILE = re.compile(r"url\(|@import|image-set\(|\\", re.IGNORECASE)


def assets_of(element: Element) -> tuple[list[str], AssetUse]:
    tag, attr = element.tag, element.attr
    if tag == "script":
        return [attr("src") or attr("data-src") or ""], ""
    if tag == "link":
        if not _LOADING_RELS.search(attr("rel") or ""):
            return [attr("href") or ""] if _FEED_TYPES.match(attr("type") or "") else [], "mention"
        return [attr("href") or "", *_candidates(attr("imagesrcset"))], ""
    if tag == "meta":
        return [attr("content") or ""] if is_preview(element) else [], "mention"
    if tag == "form":
        is_get = (attr("method") or "get").lower() not in ("post", "dialog")
        action = (attr("action") or "").partition("?")[0]  # its fields replace the query
        # Hidden fields and choices may be what the address needs, as a wiki's /diff?from=1&to=2 does.
        is_whole = is_get and not element.select_one("input:is([type=hidden i],[type=radio i])")
        return [action] if is_whole else [], "form"
    if tag == "style":
        return [url for url, _ in css_urls(element.text)], ""
    if tag in ("image", "use"):  # in SVG
        return [attr("href") or attr("xlink:href") or ""], ""
    if tag == "input" and (attr("type") or "").lower() != "image":
        return [], ""
    single = [url for name in ("src", "data-src", "poster", "data") if (url := attr(name))]
    return single + _candidates(attr("srcset")) + _candidates(attr("data-srcset")), ""


def is_preview(meta: Element) -> bool:
    return (meta.attr("property") or meta.attr("name") or "").lower() in _PREVIEWS


def _candidates(srcset: str | None) -> list[str]:
    return _SRCSET.findall(srcset) if srcset else []


def css_urls(css: str) -> Iterator[tuple[str, int]]:
    """Yield those of url(), @import and image-set(), in order, each with its line.

    tinycss2 would build a tree of fifty times the sheet's size, so it gets only the tokens that name a file.
    """
    if not _MAY_NAME_A_FILE.search(css):
        return
    line, counted, open_calls, rule = 1, 0, [""], ""
    for token in _CSS_TOKEN.finditer(css):
        kind, text = token.lastgroup, token[0]
        if kind == "rule":
            rule = _unescaped(text).lower()
        elif kind == "end":
            rule = ""
        elif kind == "call":
            open_calls.append(_unescaped(text[:-1]).lower())
        elif kind == "close":
            del open_calls[max(len(open_calls) - 1, 1) :]
        is_named = kind == "string" and (rule == "@import" or open_calls[-1].endswith(("url", "image-set")))
        if (kind == "url" or is_named) and rule not in ("@namespace", "@supports"):  # these name no file
            line += css.count("\n", counted, token.start())
            counted, rule = token.start(), ""
            if url := _unescaped(text):
                yield url, line


def _unescaped(token: str) -> str:
    if "\\" not in token and "(" not in token:
        return token.strip("\"'")
    from tinycss2 import parse_one_component_value

    parsed = parse_one_component_value(token)
    return ("@" if parsed.type == "at-keyword" else "") + str(getattr(parsed, "value", ""))
