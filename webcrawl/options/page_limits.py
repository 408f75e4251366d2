"""The limits by which pages are judged. Each can be set under [audit] in webcrawl.toml."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class PageLimits:
    min_title: float = 5  # characters, of which a Chinese or Japanese one counts as two
    max_title: float = 70
    min_description: float = 25
    max_description: float = 160
    min_words: float = 50  # of content
    max_depth: float = 4  # clicks from the start
    max_bytes: float = 1_000_000
    max_seconds: float = 2  # until the answer begins
