"""Makes a page's words safe to write anywhere."""

import re
from collections.abc import Collection

# Controls are illegal in XML and steer terminals; bidi overrides disguise what follows them.
_UNSAFE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
MAX_LINE = 1000


def one_line(text: str) -> str:
    text = " ".join(text.split(None, MAX_LINE))[:MAX_LINE]
    return text if text.isprintable() else _UNSAFE.sub("", text)


def are_tidy_names(names: Collection[str]) -> bool:
    """Whether these ids or fragments have no white space, and `one_line` would leave them as they are."""
    together = "".join(names)
    is_short = len(together) < MAX_LINE or max(map(len, names)) < MAX_LINE
    return is_short and " " not in together and together.isprintable()


def without_controls(text: str) -> str:
    return _UNSAFE.sub("", text)
