"""What a page says of itself to search engines and to readers who cannot see it."""

import re

from turbohtml import Text

from webcrawl.extract.document import Document
from webcrawl.extract.occurrences import occurrence_of
from webcrawl.extract.targets import label_of
from webcrawl.extract.text import one_line
from webcrawl.items import Link, Page, pack_occurrences
from webcrawl.urls.resolve import as_requested

_NEEDS_NO_ALT = "[aria-label],[aria-labelledby],[aria-hidden=true],[role=presentation],[role=none]"
_NAMES_A_VERSION = re.compile("canonical|alternate", re.IGNORECASE).search
_MOST_IMAGES = 20


def read_facts(page: Page, document: Document, *, alternates: bool) -> None:
    """With `alternates`, the other versions that it names become links too."""
    tree = document.tree
    if root := tree.root:
        page.lang = one_line(root.attr("lang") or root.attr("xml:lang") or "")
    for heading in tree.select("h1"):
        for line_break in list(heading.iter_elements("br")):
            line_break.insert_before(Text(" "))
        if text := one_line(heading.text) or label_of(heading):
            page.h1 = text.removesuffix("¶").rstrip()  # a manual's link to the heading
            break
    for image in tree.select("img:not([alt])"):
        if len(page.images_without_alt) < _MOST_IMAGES and not image.matches(_NEEDS_NO_ALT):
            page.images_without_alt.append(one_line(image.attr("src") or image.attr("data-src") or "")[:200])
    for element in document.relations:
        rel = element.attr("rel")
        if not rel or not (alternates or _NAMES_A_VERSION(rel)):
            continue
        rels = rel.lower().split()
        code = element.attr("hreflang") if "alternate" in rels else None
        is_paging = alternates and not {"next", "prev"}.isdisjoint(rels)
        if not (code is not None or is_paging or "canonical" in rels):
            continue
        if not (url := document.base.resolve(element.attr("href") or "#")):
            continue
        if code is not None:
            page.hreflangs.append([one_line(code), as_requested(url)])
        elif "canonical" in rels:
            page.canonical = page.canonical or as_requested(url)
        if alternates and (url := url.partition("#")[0]) != page.url:
            occurrence = occurrence_of(
                element, element.attr("href") or "", "", "content", document.reading.secrets
            )
            page.links.append(Link(url, kind="alternate", packed_occurrences=pack_occurrences([occurrence])))
