"""Cuts a page down to the blocks that the model picks, and to those that they make no sense without."""

import re
from itertools import pairwise

import numpy as np
from turbohtml import Element

from webcrawl.extract.main.blocks import HEADINGS, Outline
from webcrawl.extract.main.boilerplate import remove_menus
from webcrawl.extract.main.features import Description, Numbers, describe, within
from webcrawl.extract.main.model import KINDS, best_choice, trained
from webcrawl.extract.metadata import Metadata

_LEADS_UP = (*HEADINGS, "table", "dt", "summary")
_LINK_AWAY = "a[href]:not([href^='#'])"
_CAPTION = "figcaption,[class*=caption i]"
_COMMENTS = "#comments,.comments,.comment-list,.commentlist,.comments-area"
_POST = "article,.post,.comment,.message,.topic-post,.reply,[itemprop=comment],[id^=post]"
_AUTHOR = "[itemprop=author],[rel=author],.author,.username,.user,.creator,.fn,.poster,.byline"
_DATE = "time,.date,.timestamp,.post-time,.post-date"
_BYLINE = f"{_AUTHOR},{_DATE}"
_PRICE = re.compile(r"[$€£¥₹] ?\d|\d ?(?:[€£円]|USD|EUR|kr|zł)")
_NEAR_THE_NAME = 12  # blocks
_LONGEST_BYLINE = 120  # characters


def outline_of(body: Element) -> Outline:
    remove_menus(body)
    return Outline.of(body)


def chosen_content(body: Element, title: str, stated: Metadata) -> Element:
    outline = outline_of(body)
    if not outline.blocks:
        return body
    page = describe(outline, title, stated.summary, stated.types)
    model = trained()
    chances, kinds = model.chances(page), model.vocabulary.kinds(page)
    is_article = stated.is_article and kinds[KINDS.index("forum")] < 0.5
    if is_article:
        chances = chances * _within_article(outline, page)
    are_kept = best_choice(chances, page.sizes)
    if not is_article:
        _keep_bylines(outline, are_kept)
    if "product" in stated.types and not is_article:
        _keep_offer(outline, are_kept)
    _keep_structure(outline, are_kept)
    return outline.prune(are_kept)


def _within_article(outline: Outline, page: Description) -> Numbers:
    """Return a factor for each block's chance. An article is not its comments, captions and pointers to others."""
    body = outline.boxes[0].element
    factors = np.where(page.linked > 0.8, 0.3, 1.0)
    factors[within(outline, body.select(_CAPTION)) > 0] *= 0.3
    factors[within(outline, body.select(_COMMENTS)) > 0] *= 0.1
    return factors


def _keep_bylines(outline: Outline, are_kept: list[bool]) -> None:
    """In a thread, each post that is kept keeps its author and its date."""
    body, boxes = outline.boxes[0].element, outline.box_of
    posts = [boxes[post] for post in body.select(_POST) if post in boxes]
    posts = [
        post for post in posts if any(are_kept[post.start : post.end]) and post.element.select_one(_BYLINE)
    ]
    innermost = [post for post, following in pairwise(posts) if following.start >= post.end]
    posts = innermost + posts[-1:]
    if len(posts) < 2:
        return
    for post in posts:
        for selector in (_AUTHOR, _DATE):
            mark = next((one for one in post.element.select(selector) if one.text.strip()), None)
            words = " ".join(mark.text.split()) if mark else ""
            for number in range(post.start, post.end):
                if words and words in (text := outline.blocks[number].text) and len(text) < _LONGEST_BYLINE:
                    are_kept[number] = True
                    break


def _keep_offer(outline: Outline, are_kept: list[bool]) -> None:
    """A product keeps its name, the first price after that, and its tables."""
    tags = [outline.boxes[block.box].element.tag for block in outline.blocks]
    name = tags.index("h1") if "h1" in tags else len(tags)
    near = range(name, min(name + _NEAR_THE_NAME, len(tags)))
    prices = [number for number in near if _PRICE.search(outline.blocks[number].text[:_LONGEST_BYLINE])]
    for number in (*near[:1], *prices[:1], *(n for n in range(name, len(tags)) if tags[n] == "table")):
        are_kept[number] = True


def _keep_structure(outline: Outline, are_kept: list[bool]) -> None:
    """Code is always kept, and so is a table, a term or a heading that leads up to what is kept."""
    next_is_kept = False
    for number, block in reversed(list(enumerate(outline.blocks))):
        element = outline.boxes[block.box].element
        if element.tag == "pre" or (element.tag == "table" and element.select_one("pre")):
            are_kept[number] = True
        elif next_is_kept and not are_kept[number] and element.tag in _LEADS_UP:
            are_kept[number] = not _is_teaser(element)
        next_is_kept = are_kept[number]


def _is_teaser(element: Element) -> bool:
    """Whether it is mostly a link to another page. An h1 that is a link points to its own page."""
    linked = sum(len(link.text.strip()) for link in element.select(_LINK_AWAY))
    is_link = element.closest(_LINK_AWAY) is not None or 2 * linked > len(element.text.strip())
    return is_link and element.tag != "h1"
