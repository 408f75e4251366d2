"""Links that a logged-in crawl must leave alone."""

import re
from typing import Literal
from urllib.parse import unquote

from webcrawl.signatures import any_of
from webcrawl.urls.hosts import after_origin

Hazard = Literal["logging out", "deleting"]

_WORDS: dict[Hazard, str] = {
    "logging out": any_of("hazards", "logging_out"),
    "deleting": any_of("hazards", "deleting"),
}
_PATTERNS = {
    name: rf"(?<![a-z])(?:do|user|account)?{words}(?:user|account|all|item|post)?(?![a-z])"
    for name, words in _WORDS.items()
}
_OBJECT = rf"(?: (?:my|this|the|it|\d+|everything|{any_of('actions', 'nouns')}s?))*"
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SLUG = re.compile(r"(?<=/)(?:how|why|what)-[^/?]+")  # an article about removing things
_LABEL_WORDS = 4  # a longer link text is a headline, not a button


def is_a_command(text: str) -> bool:
    """Whether it is the whole label of such a button, as "Log out" is and "Remove old logo" is not."""
    words = " ".join(re.findall(r"\w+", text.lower()))
    return any(re.fullmatch(f"{verbs}{_OBJECT}", words) for verbs in _WORDS.values())


def hazard(url: str, text: str = "") -> Hazard | None:
    """Return what a click on the link seems to do, if that is harmful."""
    words = _SLUG.sub("", unquote(after_origin(url)))
    if len(text.split()) <= _LABEL_WORDS:
        words += " " + text
    words = _CAMEL_HUMP.sub(" ", words).lower()
    return next((name for name, pattern in _PATTERNS.items() if re.search(pattern, words)), None)
