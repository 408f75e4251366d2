"""Chooses, among the places that mention a link's address, the one that wrote it. In doubt it chooses none."""

import filecmp
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby, takewhile
from pathlib import Path
from typing import NamedTuple

import msgspec

from webcrawl.analysis.sources.index import (
    Mention,
    Shingles,
    SourceFile,
    SourceIndex,
    key_of,
    parts_of,
    shingles_of,
    source_paths,
    words_of,
)
from webcrawl.analysis.tables.session import Tables
from webcrawl.analysis.wording import shown_path
from webcrawl.items import Page

_BELONGS = 0.6  # the share of a source's word pairs that a page must have
_LINKS = """
    SELECT found.rowid, page.id, found.url, href, coalesce(text, ''), position
    FROM found JOIN nodes AS page ON page.url = "from" WHERE href IS NOT NULL ORDER BY page.id, line, found.rowid
"""


class _Link(NamedTuple):
    row: int
    page: int
    url: str
    href: str
    text: str
    position: str


class _Written(msgspec.Struct, gc=False):
    row: int
    written_at: str


def add_source_lines(tables: Tables, folder: Path) -> None:
    build = Path(tables.build.folder) if tables.build else None
    if build == folder.resolve():  # a site that is written by hand
        tables.execute("UPDATE found SET written_at = file || ':' || line")
        return
    # A problem that is found in a file itself comes from a redirect rule.
    for (file,) in list(tables.rows('SELECT DISTINCT file FROM found WHERE "from" = file')):
        if original := _original_of(Path(file).resolve(), folder.resolve(), build):
            sql = "UPDATE found SET written_at = ? || ':' || line WHERE file = ?"
            tables.execute(sql, shown_path(original), file)
    tables.keep("written", _Written, _search(tables, folder.resolve(), build))
    tables.execute(
        "UPDATE found SET written_at = written.written_at FROM written WHERE written.row = found.rowid"
    )


def _original_of(file: Path, folder: Path, build: Path | None) -> Path | None:
    """A generator copies some files into the build as they are."""
    if not (build and file.is_relative_to(build)):
        return file
    copies = [
        path for path in source_paths(folder, build) if path.name == file.name and filecmp.cmp(path, file)
    ]
    return copies[0] if len(copies) == 1 else None


def _search(tables: Tables, folder: Path, build: Path | None) -> Iterator[_Written]:
    links = [_Link(*row) for row in tables.rows(_LINKS)]
    if not links:
        return
    index = SourceIndex(folder, build, {key_of(*parts_of(link.href)) for link in links})
    faulty_patterns = _faulty_patterns(tables, index, links)
    by_page = {page: list(its_links) for page, its_links in groupby(links, lambda link: link.page)}
    for id_, page in tables.pages("""url IN (SELECT "from" FROM found)""", with_links=False):
        search = _PageSearch(page, index, faulty_patterns)
        same_place: defaultdict[tuple[Mention, ...], list[_Link]] = defaultdict(list)
        for link in by_page.get(id_, ()):
            same_place[search.best_for(link)].append(link)
        for mentions, its_links in same_place.items():
            for link, mention in _paired(its_links, mentions):
                yield _Written(link.row, f"{shown_path(mention.file.path)}:{mention.line}")


def _faulty_patterns(tables: Tables, index: SourceIndex, links: list[_Link]) -> list[Mention]:
    """A template may put an address together, as in href="/tags/{{ name }}/".

    It is at fault only if that fails on several pages and never works. Otherwise the value is, wherever that stands.
    """
    places = {(link.href, link.page) for link in links}
    live = (
        [url for (url,) in tables.rows("SELECT url FROM nodes WHERE verdict = 'works'")]
        if index.with_holes
        else []
    )
    return [
        one
        for one in index.with_holes
        if len({page for href, page in places if one.pattern.fullmatch(href)}) > 1
        and not any(map(one.pattern.search, live))
    ]


def _paired(links: list[_Link], mentions: tuple[Mention, ...]) -> Iterator[tuple[_Link, Mention]]:
    """A file that has the same link several times gives them in its own order, and its footnotes last."""
    if len({(mention.file, mention.line) for mention in mentions}) == 1:
        return ((link, mentions[0]) for link in links)
    if len(links) == len(mentions) and len({mention.file for mention in mentions}) == 1:
        return zip(links, sorted(mentions, key=lambda one: one.is_in_footnote), strict=True)
    return iter(())


class _PageSearch:
    def __init__(self, page: Page, index: SourceIndex, patterns: list[Mention]) -> None:
        self._page, self._index, self._patterns = page, index, patterns
        self._names = parts_of(page.url)[0]
        self._kinship: dict[SourceFile, tuple[bool, int, int, float]] = {}

    @cached_property
    def _shingles(self) -> Shingles:
        return shingles_of(f"{self._page.title} {self._page.content} {self._page.surroundings}")

    def best_for(self, link: _Link) -> tuple[Mention, ...]:
        """Return the places that the evidence cannot tell apart."""
        (names, fragment), words = parts_of(link.href), words_of(link.text)[:12]
        mentions = self._index.by_key.get(key_of(names, fragment), ())
        scored = [
            (score, one) for one in mentions if (score := self._score(one, link, names, fragment, words))
        ]
        if not scored:
            return self._with_holes(link, words)
        best = max(score for score, _ in scored)
        return tuple(one for score, one in scored if score == best)

    def _score(
        self, mention: Mention, link: _Link, names: tuple[str, ...], fragment: str, words: list[str]
    ) -> tuple[float, ...] | None:
        file, is_exact = mention.file, mention.names == names
        fits = is_exact or _shared_end(mention.names, parts_of(link.url)[0]) == len(mention.names)
        is_own, *nearness = self._kinship_of(file)
        # A list of posts repeats the first words of each, with their links.
        is_quoted = len(mention.shingles) > 5 and self._share(mention.shingles) > 0.8
        if file.is_document and not (is_own or is_quoted):
            return None
        said = self._how_near(mention, words, is_own=is_own)
        # A generator may rename a page, but not its fragments.
        if not (fits or (fragment and said > 1 and file.is_document)):
            return None
        if words and not said and not (is_exact or (is_own and link.position == "content")):
            return None
        suits = file.is_document == (link.position == "content")
        return said > 0, is_exact, said, suits, is_own, *nearness, len(mention.names)

    def _how_near(self, mention: Mention, words: list[str], *, is_own: bool) -> int:
        """Return how near the link's text stands: 3 on its line, 2 beside it, 1 in its page's own file."""
        if not words:
            return 0
        if mention.says(words, 0):
            return 3
        if mention.says(words, 1 if mention.file.is_document else 3):
            return 2
        return int(is_own and f" {' '.join(words)} " in mention.file.words)

    def _kinship_of(self, file: SourceFile) -> tuple[bool, int, int, float]:
        """Return whether it is a source of this very page, and how alike their paths and their words are."""
        if file not in self._kinship:
            shared = _shared_end(parts_of(file.path.as_posix())[0], self._names)
            share = self._share(file.shingles) if file.is_document else 0.0
            is_named_so = bool(shared) and (
                share > _BELONGS / 3 or not self._shingles or len(file.shingles) < 8
            )
            self._kinship[file] = (
                is_named_so or share >= _BELONGS,
                shared,
                round(share * len(file.shingles)),
                share,
            )
        return self._kinship[file]

    def _share(self, shingles: Shingles) -> float:
        return len(shingles & self._shingles) / len(shingles) if shingles else 0.0

    def _with_holes(self, link: _Link, words: list[str]) -> tuple[Mention, ...]:
        fitting = [one for one in self._patterns if one.pattern.fullmatch(link.href)]
        return tuple([one for one in fitting if words and one.says(words, 0)] or fitting)


def _shared_end(some: tuple[str, ...], others: tuple[str, ...]) -> int:
    pairs = zip(reversed(some), reversed(others), strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0].lower() == pair[1].lower(), pairs))
