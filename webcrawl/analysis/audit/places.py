"""Gives each problem its place: the link as written, its line, and a build's file. A link gets a row each time."""

from collections.abc import Iterator

import msgspec

from webcrawl.analysis.tables.session import Tables
from webcrawl.analysis.wording import shown_path
from webcrawl.extract.targets import as_shown
from webcrawl.extract.text import one_line
from webcrawl.items import Occurrence, Page
from webcrawl.output.duck import literal
from webcrawl.output.table import Table

# A file may answer under two URLs, such as /a/ and /a/index.html. The shorter stands for both.
_ONCE_FOR_A_FILE = """
    DELETE FROM found WHERE rowid IN (
        SELECT rowid FROM found WHERE file IS NOT NULL AND href IS NOT NULL
        QUALIFY "from" <> arg_min("from", (length("from"), "from"))
            OVER (PARTITION BY turn, file, line, href, if(href ^@ '#', '', url))
    )
"""


class _Place(msgspec.Struct, omit_defaults=True, gc=False):
    source: int
    url: str
    href: str
    text: str
    line: int | None
    position: str = "content"


def add_places(tables: Tables, link_checks: list[str]) -> None:
    """`link_checks` name the problems whose `url` is a link's target."""
    of_links = f"problem IN ({', '.join(map(literal, ['', *link_checks]))})"
    tables.execute(f"""CREATE OR REPLACE VIEW linked AS SELECT url, "from" FROM found WHERE {of_links}""")
    # Reading the pages again takes long, so the result is kept for the next audit with the same links.
    if digest := tables.value("""SELECT sum(hash(url, "from")) % 1000000000000000 FROM linked"""):
        places = tables.cached(f"places_{digest}", lambda _: Table.of(tables.duck, _Place, _places(tables)))
        columns = ", ".join(
            f"coalesce(place.{name}, found.{name}) AS {name}" for name in _Place.__struct_fields__[2:]
        )
        tables.execute(f"""
            CREATE OR REPLACE TABLE found AS SELECT found.* REPLACE ({columns}) FROM found
            LEFT JOIN nodes AS page ON page.url = "from" AND {of_links}
            LEFT JOIN {places} AS place ON place.source = page.id AND place.url = found.url
        """)
    if tables.build:
        folder = literal(f"{shown_path(tables.build.folder)}/".removeprefix("./"))
        tables.execute(f"""
            UPDATE found SET file = {folder} || page.file FROM nodes AS page
            WHERE page.url = if({of_links}, found."from", found.url) AND page.file <> '' AND found.file IS NULL
        """)
        tables.execute(_ONCE_FOR_A_FILE)


def _places(tables: Tables) -> Iterator[_Place]:
    wanted = {url for (url,) in tables.rows("SELECT DISTINCT url FROM linked")}
    targets = {url.partition("#")[0] for url in wanted}
    for id_, page in tables.pages("""url IN (SELECT "from" FROM linked)""", with_text=False):
        for url, one in _occurrences(page, targets):
            fragment = one_line(one.href.partition("#")[2])
            for key in wanted.intersection((url, f"{url}#{fragment}")):
                yield _Place(id_, key, one.href, one.text, one.line, one.position)


def _occurrences(page: Page, targets: set[str]) -> Iterator[tuple[str, Occurrence]]:
    for link in page.links:
        if link.url in targets:
            yield from ((link.url, one) for one in link.occurrences)
    for one in page.strays:
        yield page.url if one.href.lstrip().startswith("#") else as_shown(one.href), one
