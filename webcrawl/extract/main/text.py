"""Finds a page's main text. A manual's page is kept whole, and of any other the model picks the blocks."""

from dataclasses import dataclass, field

from turbohtml import Document, Element, Text

from webcrawl.extract.main.boilerplate import remove_boilerplate
from webcrawl.extract.main.controls import keep_labels
from webcrawl.extract.main.formulas import keep_formulas
from webcrawl.extract.main.manuals import manuals_content
from webcrawl.extract.main.markdown import to_markdown
from webcrawl.extract.main.plain_text import plain_text
from webcrawl.extract.main.tables import tidy_tables
from webcrawl.extract.metadata import Metadata
from webcrawl.extract.text import one_line
from webcrawl.items import Heading
from webcrawl.urls.resolve import Base

_ANCHOR_MARKS = frozenset({"¶", "#", "§", "🔗", "⚓", "\u200b"})
_LONG_RUN = 80  # characters


@dataclass(frozen=True)
class MainText:
    text: str = ""  # paragraphs are a blank line apart
    markdown: str = ""
    headings: list[Heading] = field(default_factory=list)
    prose: str = ""  # the text without its code, for telling the language
    prose_words: int = 0
    link_share: float = 0.0
    unread_length: int = 0


def main_text(tree: Document, stated: Metadata, base: Base | None = None, *, longest: int = 0) -> MainText:
    """This takes the tree apart, so read everything else first. Markdown is made if there is a `base`."""
    if (body := prepared_body(tree)) is None:
        return MainText()
    title = one_line(element.text) if (element := tree.select_one("title")) else ""
    content = manuals_content(body, stated)
    if longest and (length := _length(content or body.select_one("main") or body, 2 * longest)):
        return MainText(unread_length=length)
    if content is None:
        from webcrawl.extract.main.choice import chosen_content  # a manual needs neither NumPy nor the model

        content = chosen_content(body, title, stated)
    if content.tag in ("pre", "table"):  # the writers below look only inside `content`
        content = content.wrap(Element("div"))
    linked = _tidy_links(content)
    # Counting the prose takes a while, and only a page with many links needs it.
    prose_words = _prose_words(content) if 8 * linked > len(content.text) else 0
    markdown, headings = to_markdown(content, base) if base else ("", [])
    if stated.is_article:
        _remove_headline(content, title)
    text = plain_text(content)
    prose = " ".join(content.remove("pre,code,kbd,samp,tt,var").stripped_strings)
    visible = len(text) - text.count(" ") - text.count("\n")
    return MainText(
        text, markdown, headings, prose, prose_words, min(linked / visible, 1.0) if visible else 0.0
    )


def prepared_body(tree: Document) -> Element | None:
    """Return it without what is never text, and with what a plain reading would garble set right."""
    if body := tree.select_one("body"):
        keep_labels(body)
        keep_formulas(body)
        remove_boilerplate(tree)
        _break_code_lines(body)
        tidy_tables(body)
    return body


def _tidy_links(content: Element) -> int:
    """Remove the marks that link to a heading. Return how many letters the other links have."""
    linked = 0
    for link in content.select("a[href]"):
        label = link.text.strip()
        is_citation = label == "§" and "#" not in (link.attr("href") or "")
        if label in _ANCHOR_MARKS and not (is_citation or link.closest("pre")):
            link.extract()
        else:
            linked += len("".join(label.split()))
    return linked


def _length(element: Element, most: int) -> int:
    """Return the length of its text if that is over `most`, and else 0."""
    length = len(text) if len(text := element.text) <= most else len(" ".join(text.split()))
    return length if length > most else 0


def _prose_words(content: Element) -> int:
    """Count the words of the long runs of text that are no link. Five letters make one, in any script."""
    runs = (
        node.text for node in content.descendants if isinstance(node, Text) and len(node.text) > _LONG_RUN
    )
    linked = sum(len(text) for link in content.iter_elements("a") if len(text := link.text) > _LONG_RUN)
    return max(sum(len("".join(run.split())) for run in runs) - linked, 0) // 5


def _break_code_lines(body: Element) -> None:
    """Some highlighters end a line with a <br>, or wrap it in a <div>, and write no line break."""
    for line_break in body.select("pre br"):
        line_break.replace_with(Text("\n"))
    for line in reversed(body.select("pre div")):  # the inner ones first
        if isinstance(line.next_sibling, Element) and not line.text.endswith("\n"):
            line.append(Text("\n"))
        line.tag = "span"


def _remove_headline(content: Element, title: str) -> None:
    """An article's text is its body. The headline goes only if the page's title repeats it, so it is not lost."""
    headline = content.select_one("h1")
    if (
        headline
        and one_line(headline.text) in title
        and len(headline.text.strip()) < len(content.text.strip())
    ):
        headline.extract()
