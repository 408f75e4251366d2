"""Tells a manual's page, or one as plain, from those that mix their text with teasers, offers and comments."""

import re

from turbohtml import Element

from webcrawl.extract.main.boilerplate import remove_named_boilerplate, remove_regions
from webcrawl.extract.metadata import Metadata

_WRITES_MANUALS = re.compile(r"(?i)doc|sphinx|doxygen|texinfo|vitepress|vuepress|starlight|antora|mdbook")
_OF_THREADS = ("discussionforumposting", "qapage", "question")
_FEW_PICTURES = 10
_SMALL = 60  # blocks
_HOME = re.compile(r"(?:(?:https?:)?//[^/]+)?[./]*(?:index\.\w+)?")
_NEARLY_ALL = 0.9


def manuals_content(body: Element, stated: Metadata) -> Element | None:
    """Return all of such a page's content. Any other page is left as it was."""
    if not _is_a_manuals(body, stated):
        return None
    remove_regions(body)
    marked = body.select("main,[role=main]")
    main = marked[0] if len(marked) == 1 and any(marked[0].stripped_strings) else None
    remove_named_boilerplate(main or body)
    if main:
        return main
    guessed = _guessed(body)
    return guessed if _size(guessed) >= _NEARLY_ALL * _size(body) else body


def _is_a_manuals(body: Element, stated: Metadata) -> bool:
    if (stated.is_article and stated.published) or not stated.types.isdisjoint(_OF_THREADS):
        return False
    if (
        _WRITES_MANUALS.search(stated.generator)
        or "techarticle" in stated.types
        or body.select_one("h1 > a.headerlink")
    ):
        return True
    if body.select_one("pre") and not stated.is_article:
        return len(body.select("img")) < _FEW_PICTURES
    return not stated.types and len(body.select("div,li,img")) < _SMALL


def _size(element: Element) -> int:
    return sum(map(len, element.stripped_strings))


def _guessed(body: Element) -> Element:
    """The scoring picks one element. In a manual that is often one section of several, so widen it."""
    content = body.main_content()
    if content is None:
        return body
    best, path = content, ""
    for ancestor in content.ancestors:
        if not isinstance(ancestor, Element) or ancestor.tag in ("body", "html"):
            break
        is_one_of_several = _has_twin(content, path)
        if content.tag == "article" and not is_one_of_several:
            break
        if is_one_of_several or _has_own_heading(ancestor, content):
            best = ancestor
        path = f"{content.tag} > {path}" if path else content.tag
        content = ancestor
    return best


def _has_twin(element: Element, path: str) -> bool:
    """Whether a sibling is built alike down to the text, as the posts of a thread are."""
    if not (element.attr("class") or element.tag in ("article", "tr", "li")):
        return False
    siblings = (*element.previous_siblings, *element.next_siblings)
    alike = (
        s
        for s in siblings
        if isinstance(s, Element) and (s.tag, s.attr("class")) == (element.tag, element.attr("class"))
    )
    return any(not path or sibling.select_one(path) for sibling in alike)


def _has_own_heading(ancestor: Element, child: Element) -> bool:
    """Whether it opens with a heading that `child` lacks: then `child` is only a part of that text."""
    heading = ancestor.select_one("h1,h2,h3")
    if heading is None or child in heading.ancestors:
        return False
    inner = child.select_one("h1,h2,h3")
    is_logo = any(_HOME.fullmatch(link.attr("href") or "") for link in heading.select("a[href]"))
    return not is_logo and (inner is None or heading.tag <= inner.tag != "h1")
