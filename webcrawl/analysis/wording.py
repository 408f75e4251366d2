"""Counts, times and columns as people read them."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from itertools import islice
from pathlib import Path

from webcrawl.extract.text import without_controls
from webcrawl.options.spelling import respelt
from webcrawl.store.builds import Build

_WIDEST_COLUMN = 90  # one long URL must not push every other row's next column off the screen


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def minute(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M UTC")


def columns(rows: Sequence[Sequence[str]], *, right: Collection[int] = ()) -> list[str]:
    """Aligned lines that are safe for a terminal. Nothing is wrapped or cut, so URLs can be copied."""
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*rows, strict=True)]
    return [
        without_controls(
            "  ".join(c.rjust(widths[i]) if i in right else c.ljust(widths[i]) for i, c in enumerate(row))
        ).rstrip()
        for row in rows
    ]


def table_lines(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Any rows for a terminal. A long table is aligned a part at a time, so that it need not be held whole."""
    remaining, heading = iter(rows), [header]
    while (part := list(islice(remaining, 2000))) or heading:
        numbers = [
            n for n in range(len(header)) if any(type(row[n]) in (int, float, Decimal) for row in part)
        ]
        cells = [["" if value is None else " ".join(str(value).split()) for value in row] for row in part]
        yield from columns([*heading, *cells], right=numbers)
        heading = []


def shown_path(path: str | Path) -> str:
    """From the current folder if it lies there, as a pull request names its files."""
    whole, here = Path(path).absolute(), Path.cwd()
    return (whole.relative_to(here) if whole.is_relative_to(here) else whole).as_posix()


def how_served(build: Build) -> list[str]:
    sign = f", going by {shown_path(build.sign)}" if build.sign else ""
    lines = [f"The build was served as by {build.host}{sign}. --served-by names another host."]
    for place, why in build.unfollowed:
        lines.append(f"The rule at {shown_path(place.file)}:{place.line} was not followed: {why}.")
    if build.templates:
        lines.append(f"Not judged, as they are unrendered templates: {', '.join(sorted(build.templates))}.")
    return lines


def why_stopped(reason: str) -> str:
    """A run's stored reason names the class of the end condition. People know the option."""
    return respelt(re.sub(r"^\w+EndCondition \((.*)\)$", r"-a \1 was reached", reason))
