"""The digest of a diff for a terminal, and as Markdown for a ticket or a chat."""

from collections.abc import Callable, Iterator
from itertools import groupby, islice

from webcrawl.analysis.diff.digest import MENU
from webcrawl.analysis.diff.passages import Mark, marked
from webcrawl.analysis.diff.rows import Change
from webcrawl.analysis.wording import columns
from webcrawl.extract.text import without_controls
from webcrawl.output.markdown import bullets, code, escaped

_MOST_EDITS = 30
_MOST_LINES = 6  # of one edit
_MOST_IN_MARKDOWN = 50  # rows of a kind
_BRACKETS = {"same": "{}", "old": "[-{}-]", "new": "{{+{}+}}"}  # as in git's word diff
_COLOURS = {"same": "{}", "old": "\x1b[31m[-{}-]\x1b[m", "new": "\x1b[32m{{+{}+}}\x1b[m"}
_MARKDOWN = {"same": "{}", "old": "~~{}~~", "new": "**{}**"}


def table(digested: list[Change], *, is_coloured: bool) -> Iterator[str]:
    for name, group in groupby(digested, key=lambda change: change.change):
        rows = list(group)
        yield name
        if name in ("newly_broken", "fixed"):
            yield from _by_target(rows)
        else:
            shown = rows[:_MOST_EDITS] if name == "page_changed" else rows
            for change, line in zip(shown, columns([(f"  {c.url}", _note(c)) for c in shown]), strict=True):
                yield line
                marks = _COLOURS if is_coloured else _BRACKETS
                yield from (f"      {words}" for words in _words(change, marks, without_controls))
            if len(shown) < len(rows):
                yield f"  and {len(rows) - len(shown):,} more: -O FILE lists them all"
        yield ""


def markdown(digested: list[Change], summary: list[str]) -> Iterator[str]:
    yield from (f"## {escaped(summary[0])}", "")
    for name, group in groupby(digested, key=lambda change: change.change):
        rows = list(group)
        yield from (f"### {name.replace('_', ' ').capitalize()}", "")
        for change in rows[:_MOST_IN_MARKDOWN]:
            source = f" on {code(change.source)}" if change.source and name != "page_moved" else ""
            note = change.detail if source else _note(change)
            yield f"- {code(change.url)}{source}" + (f": {escaped(note)}" if note else "")
            yield from (f"  - {words}" for words in _words(change, _MARKDOWN, _visibly))
        if rows[_MOST_IN_MARKDOWN:]:
            yield f"- and {len(rows) - _MOST_IN_MARKDOWN:,} more, which .csv and .xlsx list"
        yield ""
    yield from bullets(summary[1:])


def _note(change: Change) -> str:
    if change.change == "page_moved":
        return f"from {change.source}; {change.detail}"
    return f"on {change.source}" if change.source else change.detail


def _words(change: Change, marks: dict[str, str], safe: Callable[[str], str]) -> Iterator[str]:
    def shown(mark: Mark, text: str) -> str:
        words = text.rstrip() or text  # a change of indentation is all space
        return marks[mark].format(safe(words)) + text[len(words) :]

    if change.change in ("page_changed", "site_changed"):
        lines = marked(change.before or "", change.after or "")
        yield from ("".join(shown(*part) for part in parts).rstrip() for parts in islice(lines, _MOST_LINES))
        if more := sum(1 for _ in lines):
            yield f"and {more:,} more"


def _visibly(text: str) -> str:
    """Markdown would swallow an indentation."""
    return escaped(text) if text.strip() else text.replace(" ", "·").replace("\t", "→")


def _by_target(changes: list[Change]) -> Iterator[str]:
    for url, group in groupby(changes, key=lambda change: change.url):
        rows = list(group)
        yield from columns([(f"  {url}", rows[0].detail)])
        sources = [row.source for row in rows if row.source]
        shown = sources if len(sources) <= MENU else sources[: MENU - 1]
        yield from (f"      on {source}" for source in shown)
        if len(shown) < len(sources):
            yield f"      and {len(sources) - len(shown):,} more pages: -O FILE lists them all"
