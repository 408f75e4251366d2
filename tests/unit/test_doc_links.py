"""Every relative link and #anchor in the README, the changelog and docs/ leads somewhere."""

import re
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.support.cli import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """The ids that GitHub gives to the page's headings."""
    parsed = tokens(page)
    headings = (parsed[n + 1] for n, token in enumerate(parsed) if token.type == "heading_open")
    texts = ("".join(child.content for child in heading.children) for heading in headings)
    return {re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in texts}


def resolves(page, link):
    url = urlsplit(link)
    if url.scheme:
        return True
    target = page.parent / unquote(url.path) if url.path else page
    return target.exists() and (not url.fragment or unquote(url.fragment) in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_resolves(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    links = {child.attrGet("href") or child.attrGet("src") for child in inline} - {None}
    assert sorted(link for link in links if not resolves(page, link)) == []
