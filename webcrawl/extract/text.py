"""Makes a page's words safe to write anywhere."""

import re
from collections.abc import Collection

# Controls are illegal in XML and steer terminals; bidi overrides disguise what follows them.
_UNSAFE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_CI_COMMAND = re.compile(r"(?<=#)(?=#\w*\[)")
_LEADING_COLONS = re.compile(r"^(\s*:):", re.MULTILINE)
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


def harmless(lines: str) -> str:
    """For a log that a CI runner reads. It would obey ##[error], ##vso[task...] and a line that begins with ::."""
    return (
        _LEADING_COLONS.sub(r"\1 :", _CI_COMMAND.sub(" ", lines)) if "##" in lines or "::" in lines else lines
    )
