"""Two runs in one database, and the conditions that compare a node of one with a node of the other."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from webcrawl.analysis.tables.session import Tables
from webcrawl.store.entries import Via
from webcrawl.store.runs import Run

_READING_OPTIONS = ("drop_params", "keep_params", "render", "click", "logged_in", "login_user")


@dataclass(frozen=True)
class Pair:
    old: Tables
    new: Tables

    @classmethod
    def of(cls, earlier: Run, new: Tables) -> Self:
        return cls(Tables(new.crawl, earlier, beside=new, as_last_known=True), new)

    @property
    def both(self) -> str:
        """For a FROM clause: each URL that both runs met, as `old` and as `new`."""
        return f"{self.old.schema}.nodes AS old JOIN {self.new.schema}.nodes AS new ON old.url = new.url"

    @cached_property
    def other_reading(self) -> list[str]:
        """The options that made the two runs see the same page differently."""
        old, new = self.old.run.options, self.new.run.options
        return [name for name in _READING_OPTIONS if old.get(name) != new.get(name)]

    @cached_property
    def new_stopped_short(self) -> bool:
        return self.new.has(f"is_cut_off AND via <> {Via.CHECK}")


def share_a_start(old: Run, new: Run) -> bool:
    return not set(old.options["start_urls"]).isdisjoint(new.options["start_urls"])


def was_read_as(node: str, other: str) -> str:
    """Return the condition that the links of `other` are known as well as those of `node`.

    A sitemap that is fetched as a plain file yields no links, nor did SVG or XML to the first reader.
    """
    return f"""(
        {other}.was_read AND ({node}.reading = 'sitemap') = ({other}.reading = 'sitemap')
        AND ({other}.has_facts OR {other}.has_html OR {other}.outcome <> 'ok'
            OR NOT {node}.has_facts OR {node}.outlinks = 0)
    )"""
