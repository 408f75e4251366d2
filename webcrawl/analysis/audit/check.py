"""What a check is, what it is given and what it finds."""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, Literal

import msgspec

from webcrawl.analysis.tables.queries import add_tables, run_query
from webcrawl.analysis.tables.session import Tables
from webcrawl.errors import PolicyError
from webcrawl.items import Page
from webcrawl.options.page_limits import PageLimits

Weight = Literal["failure", "warning", "note"]  # only a failure fails the audit


class Problem(msgspec.Struct, gc=False, rename={"source": "from"}):
    problem: str  # the name of the check
    url: str
    source: str | None = None
    text: str = ""
    status: int | None = None
    detail: str = ""
    final_url: str | None = None


def as_query(tables: Tables, problems: Iterable[Problem]) -> str:
    """Return a query that gives these problems."""
    tables.keep("yielded", Problem, problems)
    return "SELECT * EXCLUDE (problem) FROM yielded"


class Site:
    """One run, as a check that is written in Python sees it."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    def sql(self, query: str, *values: object) -> Iterator[dict[str, Any]]:
        """Query the tables that `webcrawl sql` has, apart from `problems`. Each `?` stands for one of the values."""
        add_tables(self._tables, query, lambda _: None)
        return run_query(self._tables, query, *values).dicts()

    def pages(self) -> Iterator[Page]:
        """The site's HTML pages, with their links and text. Copies, stubs and noindex pages are left out."""
        for _, page in self._tables.pages("true", "html_pages"):
            if not self._tables.run.has_text:  # an earlier run may have kept it
                page.content = page.surroundings = ""
            page.text = page.content
            yield page


class Check:
    name: str  # as in the `problem` column, such as missing_title
    remedy: str = ""  # one sentence on how to mend it
    heading: ClassVar[str] = ""  # of its list, if not its name
    weight: ClassVar[Weight] = "warning"
    of_links: ClassVar[bool] = False  # its `url` is a link's target, and not the page to edit
    source: ClassVar[str] = "On page"  # what its `from` is, as the heading of a column
    needs: ClassVar[str] = ""  # the option without which a crawl cannot find it, as it is typed
    may_read_text: bool = False
    limits = PageLimits()  # the audit puts the user's here

    def find(self, site: Site) -> Iterable[Problem]:
        raise NotImplementedError

    def query(self, tables: Tables) -> str:
        """Return SQL that gives `url`, and any other columns of a Problem. Our own checks override this, not `find`."""
        return as_query(tables, self._found(Site(tables)))

    def can_tell(self, tables: Tables) -> bool:
        """Whether finding nothing in this run means anything, apart from `needs`."""
        return True

    def _found(self, site: Site) -> Iterator[Problem]:
        try:
            yield from self.find(site)
        except Exception as error:
            name = f"{type(self).__module__}.{type(self).__name__}"
            raise PolicyError(f"{name} raised {type(error).__name__}: {error}. Mend the class.") from None


class PageCheck(Check):
    """Looks at each of the site's HTML pages by itself. Copies, stubs and noindex pages are left out."""

    may_read_text = True

    def fault(self, page: Page) -> str | None:
        """What is wrong with it, in a few words, or nothing."""
        raise NotImplementedError

    def find(self, site: Site) -> Iterator[Problem]:
        for page in site.pages():
            if fault := self.fault(page):
                yield Problem(self.name, page.url, status=page.status, detail=str(fault))

    def can_tell(self, tables: Tables) -> bool:
        return tables.has_html_pages
