"""What differs between any two crawls of a live application, and matters to nobody. Each method gives a condition."""

from webcrawl.analysis.diff.pair import Pair

_TEMPORARY = (302, 303, 307)


class Noise:
    def __init__(self, pair: Pair, *, is_wanted: bool) -> None:
        self._is_wanted = is_wanted
        columns = "url, is_page, inlinks"
        old, new = (f"SELECT {columns} FROM {run.schema}.nodes" for run in (pair.old, pair.new))
        self._either = f"({old} UNION ALL {new})"
        # A preview may be noindex throughout, or name production as every page's canonical.
        self._shows_hidden = is_wanted or not any(
            run.has("is_page AND is_indexable") for run in (pair.old, pair.new)
        )

    def is_hidden(self, node: str) -> str:
        if self._shows_hidden:
            return "false"
        # Links may all say /a/index.html where the canonical says /a/. No other URL then stands for the page.
        return f"""({node}.why_hidden <> '' AND (
            {node}.noindex OR alias_key({node}.canonical) <> alias_key({node}.url)
            OR {node}.canonical IN (SELECT url FROM {self._either} WHERE is_page)
        ))"""

    def is_all_that_changed(self) -> str:
        """Return the condition that only noise differs between the nodes `old` and `new`."""
        if self._is_wanted:
            return "false"
        # To both runs, or to one by more than the redirect: a depth limit may have hidden it from the other.
        known = f"(SELECT url FROM {self._either} GROUP BY url HAVING count(*) = 2 OR sum(inlinks) > 1)"
        # The first reader did not read canonical links, so the newer run's word stands for both.
        return f"""CASE
            WHEN old.status IN {_TEMPORARY} AND new.status IN {_TEMPORARY}  -- such as "a random page"
                THEN old.location IN {known} AND new.location IN {known}
            WHEN old.is_sign_in AND new.is_sign_in THEN old.title = new.title  -- its puzzle is new each time
            ELSE old.status = new.status AND {self.is_hidden("new")} AND ({self.is_hidden("old")} OR NOT old.has_facts)
        END"""
