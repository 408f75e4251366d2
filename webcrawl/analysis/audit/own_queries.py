"""A check that is a query in webcrawl.toml. A pull request may bring it, so it can touch no file."""

from collections.abc import Iterator
from contextlib import closing

from webcrawl.analysis.audit.check import Check, Problem, as_query
from webcrawl.analysis.tables.queries import add_tables, blamed, confine, needs_text, run_query
from webcrawl.analysis.tables.session import Tables
from webcrawl.errors import UsageError
from webcrawl.extract.text import one_line


class QueryCheck(Check):
    def __init__(self, name: str, sql: str) -> None:
        self.name, self._sql = name, sql
        self.may_read_text = needs_text(sql)

    def query(self, tables: Tables) -> str:
        rows = as_query(tables, self._run_confined(tables))
        return (
            f'SELECT url, "from", own.detail, nodes.status FROM ({rows}) AS own LEFT JOIN nodes USING (url)'
        )

    def _run_confined(self, tables: Tables) -> Iterator[Problem]:
        """In a database of its own, as the audit has files to write yet."""
        label = f"audit.queries.{self.name}: "
        with closing(Tables(tables.crawl, tables.run)) as own:
            add_tables(own, self._sql, lambda _: None)
            with blamed(label):
                confine(own, self._sql)
                result = run_query(own, self._sql)
                names = [name.lower() for name in result.header]
                if "url" not in names:
                    raise UsageError(
                        f"{label}it must give a column url, and gives {', '.join(result.header)}."
                    )
                for values in result.rows():
                    row = {
                        name: str(value)
                        for name, value in zip(names, values, strict=True)
                        if value is not None
                    }
                    if "url" not in row:
                        raise UsageError(f"{label}it gives a row whose url is NULL.")
                    yield Problem(
                        self.name, row["url"], row.get("from"), detail=one_line(row.get("detail", ""))
                    )
