"""How much a run reads from each page."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

from webcrawl.extract.pdf import can_read_pdf
from webcrawl.items import Page

# Raise this when pages are read for more facts, or differently. What an older version read is then fetched in
# full, because a 304 would leave those facts missing.
READER = 3


class Role(Enum):
    """What a response is read as."""

    STATUS = auto()  # its body is of no use
    ANCHORS = auto()  # another site's page, of which only the ids matter
    PAGE = auto()
    SITEMAP = auto()
    PAGE_OR_SITEMAP = auto()  # a page may link to a sitemap before its index names it


@dataclass(frozen=True, kw_only=True)
class Reading:
    assets: bool = False
    alternates: bool = False
    fragments: bool = False
    visible_text: bool = False
    text: bool = False  # the main text, for a corpus or a ranker
    context: bool = False
    documents: bool = False  # Markdown, and the text of PDFs
    longest_text: int = 0  # characters; a main text that is far longer is not written
    fields: tuple[tuple[str, str], ...] = ()  # names and selectors
    routes: bool = False  # a route in a fragment is a page; `variant` records it
    robots_token: str = "webcrawl"
    variant: str = ""  # whatever else changes the links: the canonical form, rendering, the login

    @cached_property
    def key(self) -> str:
        wanted = {
            "a": self.assets,
            "l": self.alternates,
            "f": self.fragments,
            "v": self.visible_text,
            "t": self.text,
            "c": self.context,
            "d": self.documents,
        }
        wanted["p"] = self.reads_pdf
        return "".join(letter for letter, is_on in wanted.items() if is_on) + ":" + self.variant

    @property
    def reads_pdf(self) -> bool:
        return self.documents and can_read_pdf()

    def is_met_by(self, key: str) -> bool:
        """Whether a page that was read as `key` says holds all that this run needs."""
        needs, _, variant = self.key.partition(":")
        has, colon, its_variant = key.partition(":")
        return bool(colon) and variant == its_variant and set(needs) <= set(has)

    def narrow(self, page: Page) -> Page:
        """A stored page without the assets and alternates that only an earlier run asked for."""
        has, colon, variant = page.reading.partition(":")
        for letter, kind, is_wanted in (("a", "asset", self.assets), ("l", "alternate", self.alternates)):
            if colon and letter in has and not is_wanted:
                has, links = has.replace(letter, ""), [link for link in page.links if link.kind != kind]
                page = replace(page, links=links, reading=f"{has}:{variant}")
        return page
