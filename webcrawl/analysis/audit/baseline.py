"""The failures that a team has accepted for now, as a sorted text file to commit."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from webcrawl.analysis.tables.session import Tables
from webcrawl.errors import UsageError
from webcrawl.options.files import read_text
from webcrawl.output.destination import Destination

_SIGN = "# webcrawl baseline"
_HEADER = f"{_SIGN}: the failures that are known. `audit --update-baseline` writes this file anew."
_LINE = re.compile(r'([\w-]+)\s+(\S+)\s+(?:on\s+(\S+)|(?:in\s+each|on\s+each\s+of)\s+(\S+))\s+(".*")')
_ANY = "*"
_TEMPLATE = 3  # pages with the same link in the same words
_NEARLY_ALL = 0.75  # of the pages under a folder, for a link in their content to be a template's
_FAILURES = """
    SELECT rowid, problem, url, coalesce("from", '-'), coalesce(position, 'content'), coalesce(text, '') FROM found
    WHERE weight = 'failure' ORDER BY "from", line, url
"""


class _Entry(NamedTuple):
    """A line of the file: one link on one page or, with no `page`, one on each page that has the template."""

    problem: str
    url: str  # a path, if it is on the site. A template's link may start with *, for targets that differ.
    page: str
    position: str  # of a template's link. For one in the content, the folder whose pages have it.
    text: str

    def __str__(self) -> str:
        each = "on each of" if "/" in self.position else "in each"
        place = f"on {self.page}" if self.page else f"{each} {self.position}"
        return f"{self.problem} {self.url} {place} {json.dumps(self.text, ensure_ascii=False)}"

    def as_templates(self) -> list["_Entry"]:
        """Return the entries that would cover it, from the narrowest target to the widest."""
        urls = [self.url, _ANY + _tail(self.url)]
        if self.position == "content":
            return [
                self._replace(url=url, page="", position=under)
                for url in urls
                for under in _folders(self.page)
            ]
        return [self._replace(url=url, page="") for url in urls + ([_ANY] if self.text else [])]


def _folders(page: str) -> list[str]:
    """Return those that a page is under, from the top."""
    return [f"{page[: slash.end()]}*" for slash in re.finditer("(?<![/:])/(?!/)(?=.)|^/$", page)]


def write_baseline(tables: Tables, path: Path) -> int:
    """Return how many entries it has. It keeps those that the run could not check."""
    rows = [row for _, row in _failures(tables)]
    sizes = Counter(
        under for page in _paths(tables, "has_html AND is_page AND NOT is_stub") for under in _folders(page)
    )
    users: defaultdict[_Entry, list[_Entry]] = defaultdict(list)
    for row in rows:
        for template in row.as_templates():
            users[template].append(row)
    templates = {one for one, its_rows in users.items() if _is_template(one, its_rows, sizes[one.position])}
    entries: Counter[_Entry] = Counter()
    on_a_page: Counter[tuple[_Entry, str]] = Counter()
    for row in rows:
        entry = next((one for one in reversed(row.as_templates()) if one in templates), row)
        on_a_page[entry, row.page] += 1
        entries[entry] = max(entries[entry], on_a_page[entry, row.page])
    lines = Counter(map(str, entries.elements()))
    with suppress(UsageError):  # there is no file yet, or it is damaged
        before = read_baseline(path)
        lines |= Counter({str(entry): before[entry] for entry in _unchecked(tables, before)})
    Destination(str(path), "txt").write_lines([_HEADER, *sorted(lines.elements())])
    return lines.total()


def _is_template(template: _Entry, rows: list[_Entry], pages_under: int) -> bool:
    pages, urls = len({row.page for row in rows}), len({row.url for row in rows})
    if template.url.startswith(_ANY) and min(pages, urls) < _TEMPLATE:
        return False
    if template.url == _ANY and len({_tail(row.url) for row in rows}) == 1:
        return False  # the narrower entry covers them all
    return rows[0].position != "content" or pages >= max(_TEMPLATE, _NEARLY_ALL * pages_under)


def refuse_other_file(path: Path) -> None:
    """A slip in the name must not cost a file."""
    if path.is_file() and (text := read_text("the baseline", path).strip()) and _SIGN not in text:
        raise UsageError(f"{path} is no baseline, and would be overwritten. Name another file, or delete it.")


def apply_baseline(tables: Tables, path: Path) -> tuple[int, list[str]]:
    """Take the known failures out of `found`. Return how many they were, and the entries that are mended."""
    entries, fresh = read_baseline(path), {}
    unused: defaultdict[tuple[str, ...], list[_Entry]] = defaultdict(list)
    for entry in entries.elements():
        if entry.page:
            unused[entry[:3]].append(entry)
    on_a_page: Counter[tuple[_Entry, str]] = Counter()
    failures = dict(_failures(tables))
    for id_, row in failures.items():
        covering = (one for one in row.as_templates() if on_a_page[one, row.page] < entries[one])
        if template := next(covering, None):
            on_a_page[template, row.page] += 1
        elif unused[row[:3]]:
            unused[row[:3]].pop()
        else:
            fresh[id_] = row
    left = _without_renamed(tables, [entry for same in unused.values() for entry in same], fresh)
    left += (
        entries.keys() - {template for template, _ in on_a_page} - {entry for entry in entries if entry.page}
    )
    known = list(failures.keys() - fresh.keys())
    tables.execute("DELETE FROM found WHERE rowid IN (SELECT unnest(?::BIGINT[]))", known)
    unchecked = _unchecked(tables, left)
    return len(known), sorted(str(entry) for entry in left if entry not in unchecked)


def _unchecked(tables: Tables, entries: Iterable[_Entry]) -> set[_Entry]:
    """Return those of which the run cannot tell whether they are mended: it did not get to the target or the page."""
    unknown, met = _paths(tables, "final_verdict NOT IN ('works', 'broken')"), _paths(tables, "true")
    stopped_short = tables.has("internal AND is_cut_off")
    folders_read = {folder for page in _paths(tables, "is_page AND was_read") for folder in _folders(page)}
    was_cut = tables.has("internal AND outcome = 'pending'")  # by a budget, which falls elsewhere in each run

    def lacks_place(entry: _Entry) -> bool:
        """A template's link has a folder for its place, or a part of any page."""
        if entry.page:
            return entry.page not in met
        return was_cut or ("/" in entry.position and entry.position not in folders_read)

    return {
        entry
        for entry in entries
        if {entry.url.partition("#")[0], entry.page} & unknown or (stopped_short and lacks_place(entry))
    }


def _without_renamed(tables: Tables, unused: list[_Entry], fresh: dict[int, _Entry]) -> list[_Entry]:
    """Pair the entries of pages that are gone with the same faults on another page, and take both out."""
    live = _paths(tables, "outcome = 'ok' AND NOT is_stub")
    orphans: defaultdict[tuple[str, ...], list[_Entry]] = defaultdict(list)
    for entry in unused:
        if _page_to_edit(entry) not in live:
            orphans[_likeness(entry)].append(entry)
    heirs: dict[str, str] = {}  # a page has only one new name
    for id_, row in list(fresh.items()):
        page, alike = _page_to_edit(row), orphans[_likeness(row)]
        if entry_ := next((one for one in alike if heirs.setdefault(_page_to_edit(one), page) == page), None):
            alike.remove(entry_)
            del fresh[id_]
    unpaired = [entry for alike in orphans.values() for entry in alike]
    return [entry for entry in unused if _page_to_edit(entry) in live] + unpaired


def _page_to_edit(entry: _Entry) -> str:
    return entry.url if entry.page == "-" else entry.page


def _likeness(entry: _Entry) -> tuple[str, ...]:
    """What stays when its page is renamed. A relative link then has another target."""
    return entry.problem, entry.text, "" if entry.page == "-" else _tail(entry.url)


def _tail(url: str) -> str:
    found = re.search(r"#.*|/[^/#]*/?$", url)
    return found[0] if found else url


def read_baseline(path: Path) -> Counter[_Entry]:
    if not path.exists():
        raise UsageError(f"there is no baseline {path}. Add --update-baseline once to write it.")
    lines = [line.strip() for line in re.split(r"\r\n?|\n", read_text("the baseline", path))]
    remedy = "Restore it, or write it anew with --update-baseline."
    if not any(line.startswith(_SIGN) for line in lines):
        raise UsageError(f"{path} is no baseline, as it lacks the first line of one. {remedy}")
    entries: Counter[_Entry] = Counter()
    for number, line in enumerate(lines, 1):
        if line and not line.startswith("#"):
            try:
                problem, url, page, position, text = _LINE.fullmatch(line).groups("")  # type: ignore[union-attr]
                entries[_Entry(problem, url, page, position, json.loads(text))] += 1
            except (AttributeError, ValueError):
                raise UsageError(f"the baseline {path} is damaged at line {number}. {remedy}") from None
    return entries


def _failures(tables: Tables) -> Iterator[tuple[int, _Entry]]:
    homes = _homes(tables)
    for id_, problem, url, page, position, text in tables.rows(_FAILURES):
        yield id_, _Entry(problem, _short(url, homes), _short(page, homes), position, text)


def _paths(tables: Tables, condition: str) -> set[str]:
    homes = _homes(tables)
    return {_short(url, homes) for (url,) in tables.rows(f"SELECT url FROM answers WHERE {condition}")}


def _homes(tables: Tables) -> list[str]:
    """The site's own origin is left out of the file, as a preview has another each time."""
    origins = tables.rows(
        "SELECT DISTINCT origin_of(final_url) FROM answers WHERE start = 0 AND final IS NOT NULL"
    )
    return [origin for (origin,) in origins]


def _short(url: str, homes: list[str]) -> str:
    url = next((url[len(home) :] for home in homes if url.startswith(f"{home}/")), url)
    return re.sub(r"\s", lambda space: quote(space[0]), url) or '""'
