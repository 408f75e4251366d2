"""A page's main text, by turbohtml's readability scoring."""

import re
from dataclasses import dataclass

from turbohtml import Document, Element, Node, PlainText

from webcrawl.extract.text import without_controls

_FURNITURE = (
    "script,style,template,noscript,nav,aside:not([role=note],[role=doc-footnote],.footnote-list,.topic),"
    "footer,button,select,dialog,[hidden],[aria-hidden=true],"
    "[role=navigation],[role=banner],[role=contentinfo],[role=search],[role=menu],[role=tablist],"
    "body>header,.navheader,.navfooter,.breadcrumb,.breadcrumbs,.sr-only,.visually-hidden"
)
_UNSEEN = "[style*='display:none' i],[style*='display: none' i]"
# What older pages call their furniture. Such a name on a wrapper of the whole text means a layout.
_NAMED = ",".join(
    f"#{name},.{name}"
    for name in """menu nav navbar navigation sidebar widget-area footer masthead comment-respond share sharedaddy
    ad ads advert cookie-banner related""".split()  # noqa: SIM905
)
_ANCHOR_MARKS = frozenset({"¶", "#", "§", "🔗", "⚓", "\u200b"})
_HOME = re.compile(r"(?:(?:https?:)?//[^/]+)?[./]*(?:index\.\w+)?")
_LAYOUT = PlainText(bullet="- ")
_BLANK_LINES = re.compile(r"\n\n\n+")
_PADDING = re.compile(r"   (?<=\S   ) *")  # between table cells; a literal start makes the search fast


@dataclass(frozen=True)
class MainText:
    text: str  # paragraphs are a blank line apart
    link_share: float


def main_text(tree: Document) -> MainText:
    """This takes the tree apart, so read everything else first."""
    tree.remove(_FURNITURE)
    # Where the page says what its content is, that beats any guess.
    marked = tree.select("main,[role=main]")
    is_marked = len(marked) == 1 and next(iter(marked[0].stripped_strings), "")
    _remove_by_name(marked[0] if is_marked else tree.select_one("body") or tree)
    content: Node = marked[0] if is_marked else _guessed(tree)
    linked = 0
    for link in content.select("a[href]"):
        label = link.text.strip()
        if label in _ANCHOR_MARKS:
            link.extract()
        else:
            linked += len("".join(label.split()))
    for table in content.select("table:has(td p)"):  # its cells would run together on one line
        for part in (table, *table.select("thead,tbody,tr,th,td")):
            part.tag = "div"
    text = _PADDING.sub("  ", without_controls(content.to_text(_LAYOUT)))
    text = _BLANK_LINES.sub("\n\n", "\n".join(map(str.rstrip, text.split("\n")))).strip()
    visible = len(text) - text.count(" ") - text.count("\n")
    return MainText(text, min(linked / visible, 1.0) if visible else 0.0)


def _remove_by_name(root: Node) -> None:
    if found := [
        e for e in root.select(f"{_NAMED},{_UNSEEN},form") if e.tag in ("div", "ul", "form", "td", "p")
    ]:
        half = len(root.text) / 2
        for element in found:
            if len(element.text) < half:
                element.extract()


def _guessed(tree: Document) -> Node:
    """The scoring picks one element. In a manual that is often one section of several, so widen it."""
    body = tree.select_one("body") or tree
    content = tree.main_content()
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
