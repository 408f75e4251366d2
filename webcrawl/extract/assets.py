"""Finds what an element or a stylesheet loads or names, as it is written."""

import re
from collections.abc import Iterator
from typing import Any

from turbohtml import Element

from webcrawl.items import AssetUse

_SRCSET = re.compile(r"[\s,]*(\S*[^\s,])(?:,+(?=\s|$)|\s[^,]*|$)")
_LOADING_RELS = re.compile(r"stylesheet|icon|preload|manifest", re.IGNORECASE)
_FEED_TYPES = re.compile(r"application/(?:rss\+xml|atom\+xml|feed\+json)", re.IGNORECASE)
_PREVIEWS = ("og:image", "og:image:url", "og:image:secure_url", "twitter:image")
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
        return [action] if is_get else [], "form"
    if tag == "style":
        return css_urls(element.text), ""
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


def css_urls(css: str) -> list[str]:
    """Those of url(), @import and image-set(), in order."""
    if not _MAY_NAME_A_FILE.search(css):
        return []
    import tinycss2

    found = []
    # A stack of our own: blocks may nest deeper than Python may recurse.
    stack: list[tuple[Iterator[Any], bool]] = [(iter(tinycss2.parse_component_value_list(css, True)), False)]
    rule = ""  # the at-rule that is being read
    while stack:
        tokens, holds_urls = stack[-1]
        if (token := next(tokens, None)) is None:
            stack.pop()
        elif token.type == "at-keyword":
            rule = token.lower_value
        elif token.type == "url" or (token.type == "string" and (holds_urls or rule == "import")):
            if rule not in ("namespace", "supports"):  # these name no file
                found.append(token.value)
            rule = "" if rule == "import" else rule
        elif token.type == "function":
            stack.append((iter(token.arguments), token.lower_name.endswith(("url", "image-set"))))
        elif token.type.endswith("block"):
            rule = "" if token.type == "{} block" else rule
            stack.append((iter(token.content), False))
        elif token == ";":
            rule = ""
    return found
