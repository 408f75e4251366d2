"""The records that pass from the spider through the pipelines to the store."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, fields
from enum import StrEnum, auto
from itertools import compress, repeat
from operator import attrgetter, ne
from typing import Any, Literal

import msgspec

Outcome = Literal[
    "ok",
    "redirect",
    "http_error",
    "network_error",
    "robots",
    "too_deep",
    "off_site",
    "excluded",
    "trap",
    "too_large",
    "pending",
]

# A sitemap names pages ("listed") and other sitemaps ("sitemap"). Neither is an edge.
Kind = Literal["link", "frame", "refresh", "redirect", "asset", "alternate", "listed", "sitemap"]
UNCLICKED_KINDS = ("alternate", "asset")  # of two links to one target, the later kind here gives way
Position = Literal["content", "nav", "header", "footer", "aside"]
# What an asset is for if a browser does not load it with the page: a form's target, a feed or a preview picture.
AssetUse = Literal["", "form", "mention"]
SITEMAP_KINDS = frozenset({"listed", "sitemap"})

Heading = tuple[int, str, str]  # its line in the Markdown from 0, its text, and its fragment

PROMPT = "a confirmation prompt"


class Reason(StrEnum):
    """Why a URL has its outcome. Code decides by this, and `detail` says the same to people. The values are stored."""

    NONE = ""

    # The URL was left out.
    DENY = auto()
    ALLOW = auto()
    URL_LENGTH = auto()
    ACTS = auto()  # its link would change something, by its structure
    HAZARD = auto()  # the same, by its words
    NOFOLLOW_PAGE = auto()
    NOFOLLOW_QUERY = auto()
    NOFOLLOW_ARCHIVE = auto()
    SIGN_IN_ELSEWHERE = auto()
    CHECKED_FILE = auto()
    NO_RULE = auto()
    TRAP = auto()
    REDIRECT_CHAIN = auto()
    FORBIDDEN = auto()  # by the rules of robots.txt
    NO_ROBOTS = auto()  # robots.txt could not be had
    HOST_LEFT_OUT = auto()
    HOLDS_SECRET = auto()  # which is masked in it
    PRIVATE_ADDRESS = auto()
    IGNORED = auto()  # by a middleware, a proxy or a source
    CATCH_ALL = auto()  # only such a rewrite of a build's host answers it
    HOPS = auto()  # it lies beyond max_hops
    HOST_BUDGET = auto()
    ALIAS = auto()  # it is crawled under the site's own name

    # Its request failed.
    NO_SUCH_HOST = auto()
    REFUSED = auto()  # the connection
    CERTIFICATE = auto()
    INCOMPLETE_CHAIN = auto()  # of certificates
    TIMEOUT = auto()
    SLOW_BODY = auto()
    STALE_CONNECTION = auto()
    CONNECTION_LOST = auto()
    UNREADABLE = auto()  # the answer is not HTTP, or is not compressed as it says
    OUR_SIDE = auto()  # our own network, resolver, proxy or disk
    BOT_WALL = auto()

    # A user's code failed on it.
    RAISED = auto()
    CALLBACK_RAISED = auto()
    DROPPED = auto()


@dataclass(frozen=True)
class Cause:
    """What became of a URL that gave no answer."""

    outcome: Outcome
    detail: str
    reason: Reason = Reason.NONE

    def page(self, url: str) -> "Page":
        return Page(url, self.outcome, detail=self.detail, reason=self.reason)


class Occurrence(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """One place in a page that links to a target."""

    href: str  # as written, with passwords and tokens masked
    text: str
    line: int | None
    position: Position = "content"
    rel: str = ""


pack_occurrences = msgspec.msgpack.Encoder().encode
_unpack_occurrences = msgspec.msgpack.Decoder(list[Occurrence]).decode


class Link(msgspec.Struct, omit_defaults=True, gc=False):
    """One target of a page. `url` is canonical once CanonicalizeMiddleware has seen it."""

    url: str
    text: str = ""
    kind: Kind = "link"
    nofollow: bool = False
    original: str = ""  # how the page wrote it, where that is not the canonical form
    fragments: tuple[str, ...] = ()
    rule: int | None = 0  # index of the spider's rule that follows it
    context: str = ""  # the words around it, for rankers
    modified: float | None = None  # a sitemap's lastmod
    acts: str = ""  # the sign in its markup that a click changes something
    position: Position = "content"
    purpose: AssetUse = ""
    # The text of the link to each fragment, a line each. None if that is `text`.
    fragment_texts: str | None = None
    packed_occurrences: bytes = b""  # they pass through the crawl unread

    @property
    def occurrences(self) -> list[Occurrence]:
        """Empty if no element gave the link, as with a redirect."""
        return _unpack_occurrences(self.packed_occurrences) if self.packed_occurrences else []

    @property
    def texts_by_fragment(self) -> dict[str, str]:
        texts = repeat(self.text) if self.fragment_texts is None else self.fragment_texts.split("\n")
        return dict(zip(self.fragments, texts, strict=False))

    def set_fragments(self, fragments: Iterable[str], texts: list[str]) -> None:
        self.fragments = tuple(fragments)
        self.fragment_texts = None if texts == [self.text] else "\n".join(texts)

    def merge_marks(self, nofollow: bool, acts: str) -> None:
        """With another link to the same target. A plain one shows that a GET is safe, but a prompt is a warning."""
        self.nofollow &= nofollow
        self.acts = PROMPT if PROMPT in (self.acts, acts) else self.acts and acts


def distinct(links: list[Link]) -> list[Link]:
    """Return one link for each target."""
    if len({link.url for link in links}) == len(links):
        return links
    by_url: dict[str, list[Link]] = {}
    for link in links:
        by_url.setdefault(link.url, []).append(link)
    return [same[0] if len(same) == 1 else _merged(same) for same in by_url.values()]


def _merged(links: list[Link]) -> Link:
    """A click beats an alternate, and that an asset. Among those that win, the first gives the kind."""
    kind = "alternate" if any(link.kind == "alternate" for link in links) else "asset"
    clicks = [link for link in links if link.kind not in UNCLICKED_KINDS]
    kept, *others = winners = clicks or [link for link in links if link.kind == kind]
    fragments = kept.texts_by_fragment
    for link in others:
        kept.merge_marks(link.nofollow, link.acts)
        for fragment, text in link.texts_by_fragment.items():
            fragments.setdefault(fragment, text)
    kept.text = next((link.text for link in winners if link.text), "")
    if any(link.position == "content" for link in winners):
        kept.position = "content"
    if fragments:
        kept.set_fragments(fragments, list(fragments.values()))
    if occurrences := [one for link in links for one in link.occurrences]:
        kept.packed_occurrences = pack_occurrences(sorted(occurrences, key=lambda one: one.line or 0))
    return kept


@dataclass(slots=True)
class Page:
    """What one URL answered, with its links."""

    url: str
    outcome: Outcome = "ok"
    status: int | None = None
    detail: str = ""
    reason: Reason = Reason.NONE
    content_type: str = ""
    title: str = ""
    description: str = ""
    canonical: str = ""
    links: list[Link] = field(default_factory=list)
    location: str = ""  # where a redirect points
    sets_cookie: bool = False  # a redirect that set a new cookie
    noindex: bool = False
    nofollow: bool = False
    robots_tag: str = ""  # its X-Robots-Tag headers, a line each
    is_script_shell: bool = False  # empty until a script draws it
    is_sign_in: bool = False  # little more than a form with a password
    forwards_to: str = ""  # if it is only an instant refresh
    drops_fragment: bool = False  # such a stub has no script that could pass a #fragment on
    file: str = ""  # of a build folder, that has answered
    is_stale_variant: bool = False  # its query brought no new text and no new path
    # Its texts and pictures, if it has a query.
    phrases: frozenset[str] = field(default=frozenset(), repr=False)
    fields: dict[str, str | None] = field(default_factory=dict)  # what the selectors of -a fields found
    text_hash: str = ""  # of the visible text
    text_sum: int | None = None  # of its bytes, mod 65521: an edit to a template moves it alike on every page
    likeness: str = ""  # of a page at a date-shaped URL: equal for pages that differ only in dates
    gist: str = ""  # equal for pages that say the same, numbers aside; empty for a bare list of links
    reading: str = ""  # what was read from it, as Reading.key; empty if the body was not read

    # For the audit and the diff. `size` is None in a page that an older reader read, which lacks them all.
    size: int | None = None  # in bytes
    seconds: float | None = None  # until the server began to answer
    h1: str = ""
    lang: str = ""  # as declared; `language` is detected
    hreflangs: list[list[str]] = field(default_factory=list)  # pairs of a code and a URL
    images_without_alt: list[str] = field(default_factory=list)
    hides_from_google: bool = False  # by a noindex that names Googlebot
    # Each flaw is a check's name, a detail, a line and an href.
    flaws: list[list[str]] = field(default_factory=list)
    script_hosts: list[str] = field(default_factory=list)  # the other hosts that it loads scripts from
    malformed: dict[str, str] = field(default_factory=dict)  # links that no browser can open, and their texts
    packed_strays: bytes = b""  # the occurrences of its links that lead to no other URL
    content_sum: int | None = None  # CRC-32 of the visible text without its surroundings
    content_size: int = 0  # of that text, in bytes
    is_attachment: bool = False  # a browser saves it, and does not show it
    is_xhtml: bool = False  # though served as plain XML
    words: int | None = None  # in its content
    # Unless text=no: what a visitor reads, each as one line.
    content: str = field(default="", repr=False)
    surroundings: str = field(default="", repr=False)  # menus, header, footer and sidebars
    code: str = field(default="", repr=False)  # the indented lines of its <pre> blocks

    # With fragments=yes: the ids that it has, and its href="#part" links.
    anchors: list[str] | None = None
    own_fragments: dict[str, str] = field(default_factory=dict)

    # With corpus=yes or a ranker that reads text.
    text: str = ""
    markdown: str = ""  # only with corpus=yes, and only of HTML
    headings: list[Heading] = field(default_factory=list)  # of the Markdown
    prose_words: int = 0  # of a main text with many links, outside those
    unread_length: int = 0  # of a main text that was too long to be written
    opt_outs: list[str] = field(default_factory=list)  # the uses that its own headers and tags refuse
    reserves_mining: bool | None = None  # by TDMRep's header or tag
    reserved: list[str] = field(default_factory=list)  # all uses that its site opts out of
    license: str = ""
    author: str = ""
    published: str = ""  # as 2024-05-31
    language: str = ""
    link_text_share: float = 0.0
    headers: dict[str, str] = field(default_factory=dict)
    modified: float | None = None
    verdict: str | None = None  # "accepted" into the corpus, or the filter that rejected it
    # The requests that a spider's own rules made of its links, packed, by canonical URL.
    requests: dict[str, bytes] = field(default_factory=dict, repr=False)
    is_confirmed: bool = False  # it is an earlier run's, and stands unchanged
    # The validators, for the next run's conditional request.
    etag: str = ""
    last_modified: str = ""

    @property
    def edges(self) -> list[Link]:
        return [] if self.reading == "sitemap" else self.links

    @property
    def strays(self) -> list[Occurrence]:
        return _unpack_occurrences(self.packed_strays) if self.packed_strays else []

    @property
    def has_html(self) -> bool:
        is_html = self.content_type in HTML_TYPES or self.is_xhtml
        return is_html and self.outcome == "ok" and not self.is_attachment

    def differs_from(self, other: "Page") -> bool:
        """Whether a reader would see a change. Assets are left out: their URLs carry build tokens."""
        if (self.status, self.location) != (other.status, other.location):
            return True
        if not (self.reading and other.reading):
            return False
        if any(other.fields.get(name, value) != value for name, value in self.fields.items()):
            return True
        return (self.text_hash, self.title, self.targets) != (other.text_hash, other.title, other.targets)

    @property
    def targets(self) -> set[str]:
        return {link.url for link in self.links if link.kind not in ("asset", "alternate", "redirect")}

    def copy(self) -> "Page":
        """Return a page that no later change to this one reaches."""
        page = Page(*[value.copy() if type(value) in (list, dict) else value for value in row_of(self)])
        page.links = list(map(msgspec.structs.replace, self.links))
        page.hreflangs = [version.copy() for version in self.hreflangs]
        page.flaws = [flaw.copy() for flaw in self.flaws]
        return page

    def without_links(self) -> "Page":
        page = Page(*row_of(self))  # dataclasses.replace() takes five times as long
        page.links = []
        return page


row_of = attrgetter(*(one.name for one in fields(Page)))


def filled_fields(*, omit: Collection[str]) -> Callable[[Page], dict[str, Any]]:
    """Makes a function that gives those fields of a page in which it differs from a blank one."""
    names = [one.name for one in fields(Page) if one.name not in omit]
    get = attrgetter(*names)
    blanks = get(Page(""))

    def filled(page: Page) -> dict[str, Any]:
        values = get(page)
        return dict(compress(zip(names, values, strict=True), map(ne, values, blanks)))

    return filled


HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})
XML_TYPES = frozenset({"application/xml", "text/xml"})
SVG_TYPE, CSS_TYPE = "image/svg+xml", "text/css"
