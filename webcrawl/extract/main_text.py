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
_ANCHOR_MARKS = frozenset({"¶", "#", "§", "🔗", "⚓", "\u200b"})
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
    content: Node = marked[0] if len(marked) == 1 else _guessed(tree)
    linked = 0
    for link in content.select("a[href]"):
        label = link.text.strip()
        if label in _ANCHOR_MARKS:
            link.extract()
        else:
            linked += len("".join(label.split()))
    text = _PADDING.sub("  ", without_controls(content.to_text(_LAYOUT)))
    text = _BLANK_LINES.sub("\n\n", "\n".join(map(str.rstrip, text.split("\n")))).strip()
    visible = len(text) - text.count(" ") - text.count("\n")
    return MainText(text, min(linked / visible, 1.0) if visible else 0.0)


def _guessed(tree: Document) -> Node:
    """The scoring picks one element. In a manual that is often one section of several, so widen it."""
    body = tree.select_one("body") or tree
    content = tree.main_content()
    if content is None:
        return body
    best = content
    for ancestor in content.ancestors:
        if not isinstance(ancestor, Element) or ancestor.tag in ("body", "html"):
            break
        if _has_own_heading(ancestor, content):
            best = ancestor
        content = ancestor
        if content.tag == "article":
            break
    return best


def _has_own_heading(ancestor: Element, child: Element) -> bool:
    """Whether it opens with a heading that `child` lacks: then `child` is only a part of that text."""
    heading = ancestor.select_one("h1,h2,h3")
    if heading is None or child in heading.ancestors:
        return False
    inner = child.select_one("h1,h2,h3")
    is_logo = heading.select_one("a[href]:not([href^='#'])") is not None
    return not is_logo and (inner is None or heading.tag <= inner.tag != "h1")
