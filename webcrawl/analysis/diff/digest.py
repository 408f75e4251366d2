"""The changes for a person: what happened on many pages at once is said once."""

from collections import Counter, defaultdict

from msgspec.structs import replace

from webcrawl.analysis.diff.edits import Part
from webcrawl.analysis.diff.rows import Change, Edit, Name
from webcrawl.analysis.wording import counted
from webcrawl.urls.hosts import host_of

MENU = 4  # pages; a link that came or went on so many is taken for part of a template


def digest(changes: list[Change]) -> list[Change]:
    """Folds a menu's link and the pages that changed with it, and the links of a page that came or went."""
    shifts = [(c.url, c.shift) for c in changes if isinstance(c, Edit) and c.shift is not None]
    changes = _without_widget(_by_site(changes))
    whole = {c.url for c in changes if c.change in ("page_added", "page_removed")}
    links = [c for c in changes if c.change in ("link_added", "link_removed")]
    sources: defaultdict[tuple[Name, str], list[str | None]] = defaultdict(list)
    for link in links:
        if link.source not in whole:
            sources[link.change, link.url].append(link.source)
    in_menus = {source for pages in sources.values() if len(pages) >= MENU for source in pages}
    in_menus -= {source for pages in sources.values() if len(pages) < MENU for source in pages}
    in_menus -= _also_edited([shift for shift in shifts if shift[0] in in_menus])
    in_menus -= {
        c.url
        for c in changes
        if c.change == "page_changed" and not (isinstance(c, Edit) and c.may_be_a_menus)
    }
    carried = Counter(link.source for link in links)

    rows = []
    for change in changes:
        if change.change in ("link_added", "link_removed"):
            pages = sources[change.change, change.url]
            if change.source in whole:
                continue
            if len(pages) < MENU:
                rows.append(change)
            elif change.source == pages[0]:
                detail = f"on {len(pages):,} pages"
                detail += ", which changed with it" if in_menus.intersection(pages) else ""
                rows.append(replace(change, source=None, detail=detail))
        elif change.change in ("page_added", "page_removed") and carried[change.url]:
            detail = f"{change.detail}, with {counted(carried[change.url], 'link')}".removeprefix(", ")
            rows.append(replace(change, detail=detail))
        elif change.change != "page_changed" or change.url not in in_menus:
            rows.append(change)
    return rows


def _by_site(changes: list[Change]) -> list[Change]:
    """One row stands for a site that came or went: for its pages, their links, and the links that broke with it."""
    whole = {host_of(c.url): c for c in changes if c.change in ("site_added", "site_lost")}
    if not whole:
        return changes
    rows, folded = [], defaultdict[str, Counter[Name]](Counter)
    for change in changes:
        hosts = [host_of(url) for url in (change.source, change.url) if url and host_of(url) in whole]
        if hosts and change.change not in ("site_added", "site_lost"):
            folded[hosts[0]][change.change] += 1
        else:
            rows.append(change)
    return [
        replace(row, detail=f"{row.detail}; with {_counts(folded[host])}")
        if (host := host_of(row.url)) in folded
        else row
        for row in rows
    ]


def _without_widget(changes: list[Change]) -> list[Change]:
    """One row stands for the pages on which only the surroundings changed, and for the links that they share."""
    pages = [c for c in changes if isinstance(c, Edit) and c.is_of_surroundings]
    if len(pages) < MENU:
        return changes
    urls = {page.url for page in pages}
    links = Counter((c.change, c.url) for c in changes if c.change.startswith("link_") and c.source in urls)
    shared = {link for link, count in links.items() if count >= MENU}
    detail = f"and {counted(len(pages) - 1, 'more page')}: {Part.SURROUNDINGS}"
    for name, verb in (("link_added", "gained"), ("link_removed", "lost")):
        if targets := sorted(url for change, url in shared if change == name):
            detail += f"; {verb} {targets[0] if len(targets) == 1 else counted(len(targets), 'link')}"
    return [
        Change(c.change, c.url, None, "", detail, c.before, c.after) if c is pages[0] else c
        for c in changes
        if c is pages[0]
        or not ((c.change, c.url) in shared or (c.change == "page_changed" and c.url in urls))
    ]


def _also_edited(shifts: list[tuple[str, int]]) -> set[str]:
    """A template's change moves each page's sum of text alike. A page that is out of step has one of its own."""
    counts = Counter(shift for _, shift in shifts)
    usual = max(min(max(counts.values(), default=0), MENU), 2)
    return {url for url, shift in shifts if counts[shift] < usual}


def totals(changes: list[Change]) -> str:
    return _counts(Counter(change.change for change in changes))


def _counts(counts: Counter[Name]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())
