"""Counts, times and columns as people read them."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from webcrawl.extract.text import without_controls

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
