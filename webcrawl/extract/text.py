"""Makes a page's words safe to write anywhere."""

import re

# Controls are illegal in XML and steer terminals; bidi overrides disguise what follows them.
_UNSAFE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
MAX_LINE = 1000


def one_line(text: str) -> str:
    text = " ".join(text.split(None, MAX_LINE))[:MAX_LINE]
    return text if text.isprintable() else _UNSAFE.sub("", text)


def without_controls(text: str) -> str:
    return _UNSAFE.sub("", text)
