"""What a page states about itself in meta tags, microdata and JSON-LD."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from turbohtml import Document

from webcrawl.extract.dates import iso_day
from webcrawl.extract.text import one_line

# The names of meta tags, the most telling first.
_AUTHOR = ("author", "article:author", "dc.creator", "dcterms.creator", "citation_author")
_PUBLISHED = (
    "article:published_time",
    "datepublished",
    "dcterms.issued",
    "dc.date.issued",
    "citation_publication_date",
    "pubdate",
    "dc.date",
    "date",
)
_MARKED_UP = "[itemprop],[itemtype],a[rel~=author],time[pubdate],time.published"
_ARTICLE_TYPE = re.compile(r"(?<!Tech)Article\b|BlogPosting\b")  # schema.org's; a TechArticle is a manual


@dataclass(frozen=True)
class Metadata:
    author: str = ""
    published: str = ""  # as 2024-05-31
    is_article: bool = False
    types: frozenset[str] = frozenset()  # of schema.org and Open Graph, in lower case
    generator: str = ""
    summary: str = ""


def read_metadata(tree: Document, json_ld: list[Any]) -> Metadata:
    metas: dict[str, list[str]] = {}
    for meta in tree.iter_elements("meta"):
        name = meta.attr("name") or meta.attr("property") or meta.attr("itemprop") or ""
        metas.setdefault(name.lower(), []).append(meta.attr("content") or "")
    things = list(_things(json_ld))
    articles = [thing for thing in things if _ARTICLE_TYPE.search(str(thing.get("@type")))]
    named = {thing["@id"]: thing for thing in things if isinstance(thing.get("@id"), str)}

    authors = [_names(thing.get("author"), named) for thing in articles or things]
    authors += [metas[name] for name in _AUTHOR if name in metas]
    days = [str(thing.get("datePublished")) for thing in articles or things]
    days += [value for name in _PUBLISHED for value in metas.get(name, ())]
    is_article = bool(articles) or "article" in map(str.lower, metas.get("og:type", ()))
    types = {str(name) for thing in things for name in _listed(thing.get("@type"))}
    types |= {f"og:{name}" for name in metas.get("og:type", ["none"] * ("og:title" in metas))}
    for element in tree.select(_MARKED_UP):
        if itemtype := element.attr("itemtype"):
            types.add(itemtype.rpartition("/")[2])
        is_article |= bool(_ARTICLE_TYPE.search(element.attr("itemtype") or ""))
        if element.matches("[itemprop~=author],[rel~=author]") and not element.closest("[itemtype$=Comment]"):
            person = element.select_one("[itemprop=name]") or element
            authors.append([person.attr("content") or person.text])
        elif element.matches("[itemprop~=datePublished],time[pubdate],time.published"):
            days.append(element.attr("datetime") or element.attr("content") or element.text)
    author = next(filter(None, map(_byline, authors)), "")
    published = next(filter(None, map(iso_day, days)), "")
    # Some documentation themes call every page an article. One with code and no date is a manual's.
    is_article = is_article and bool(published or not tree.select_one("pre"))
    generator, summary = (" ".join(metas.get(name, ())) for name in ("generator", "description"))
    return Metadata(author, published, is_article, frozenset(map(str.lower, types)), generator, summary)


def _things(json_ld: list[Any]) -> Iterator[dict[str, Any]]:
    """The objects at the top of each block, and in its @graph."""
    for block in json_ld:
        for thing in _listed(block):
            if isinstance(thing, dict):
                yield thing
                yield from (inner for inner in _listed(thing.get("@graph")) if isinstance(inner, dict))


def _names(author: Any, named: dict[str, dict[str, Any]]) -> list[str]:
    """An author is a name, an object with a name, a reference to such an object, or a list of those."""
    names = (
        one.get("name") or named.get(str(one.get("@id")), {}).get("name") if isinstance(one, dict) else one
        for one in _listed(author)
    )
    return [name for name in names if isinstance(name, str)]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _byline(names: list[str]) -> str:
    """Open Graph's author is often the address of a profile, which names nobody."""
    distinct = dict.fromkeys(
        one_line(name).removeprefix("By ").removeprefix("by ") for name in names if "://" not in name
    )
    return one_line("; ".join(filter(None, distinct)))
