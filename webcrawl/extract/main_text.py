"""Finds a page's main text, and chooses the extractor that suits the page."""

import re
from dataclasses import dataclass

from turbohtml import Document, Element, Text

from webcrawl.extract.article import article
from webcrawl.extract.boilerplate import remove_boilerplate, remove_named_boilerplate
from webcrawl.extract.markdown import to_markdown
from webcrawl.extract.plain_text import plain_text
from webcrawl.extract.tables import tidy_tables
from webcrawl.extract.text import one_line
from webcrawl.urls.resolve import Base

_ANCHOR_MARKS = frozenset({"¶", "#", "§", "🔗", "⚓", "\u200b"})
_HOME = re.compile(r"(?:(?:https?:)?//[^/]+)?[./]*(?:index\.\w+)?")
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class MainText:
    text: str  # paragraphs are a blank line apart
    markdown: str
    prose: str  # the text without its code, for telling the language
    link_share: float


def main_text(tree: Document, *, is_article: bool = False, base: Base | None = None) -> MainText:
    """This takes the tree apart, so read everything else first. Markdown is made if there is a `base`."""
    remove_boilerplate(tree)
    body = tree.select_one("body")
    if body is None:
        return MainText("", "", "", 0.0)
    _break_code_lines(body)
    _mark_powers(body)
    content = _content(body, is_article)
    if content.tag in ("pre", "table"):  # the writers below look only inside `content`
        content = content.wrap(Element("div"))
    linked = 0
    for link in content.select("a[href]"):
        label = link.text.strip()
        is_citation = label == "§" and "#" not in (link.attr("href") or "")
        if label in _ANCHOR_MARKS and not (is_citation or link.closest("pre")):
            link.extract()
        else:
            linked += len("".join(label.split()))
    markdown = to_markdown(content, base) if base else ""
    if is_article:
        _remove_headline(content, tree)
    text = plain_text(content)
    prose = " ".join(content.remove("pre,code,kbd,samp,tt,var").stripped_strings)
    visible = len(text) - text.count(" ") - text.count("\n")
    return MainText(text, markdown, prose, min(linked / visible, 1.0) if visible else 0.0)


def _break_code_lines(body: Element) -> None:
    """Some highlighters end a line with a <br>, or wrap it in a <div>, and write no line break."""
    for line_break in body.select("pre br"):
        line_break.replace_with(Text("\n"))
    for line in reversed(body.select("pre div")):  # the inner ones first
        if isinstance(line.next_sibling, Element) and not line.text.endswith("\n"):
            line.append(Text("\n"))
        line.tag = "span"


def _mark_powers(body: Element) -> None:
    """Or 10<sup>6</sup> would read 106."""
    for power in body.select("sup:not(pre sup,:has(a))"):
        before = power.previous_sibling
        if isinstance(before, Text) and before.text[-1:].isdigit() and power.text.lstrip("-−").isdigit():
            power.text = f"^{power.text}"


def _content(body: Element, is_article: bool) -> Element:
    """An article is mixed with teasers and captions, which must be picked out. A manual's page is kept whole."""
    marked = body.select("main,[role=main]")
    main = marked[0] if len(marked) == 1 and any(marked[0].stripped_strings) else None
    remove_named_boilerplate(main or body)
    whole = main or _guessed(body)
    is_clear = main is not None or _size(whole) >= _NEARLY_ALL * _size(body)
    tidy_tables(body)
    return whole if is_clear and not is_article else article(body) or whole


def _remove_headline(content: Element, tree: Document) -> None:
    """An article's text is its body. The headline goes only if the page's title repeats it, so it is not lost."""
    headline, title = content.select_one("h1"), tree.select_one("title")
    if (
        headline
        and title
        and one_line(headline.text) in one_line(title.text)
        and _size(headline) < _size(content)
    ):
        headline.extract()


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
