"""Readers for the values of options. A ValueError says what to type instead."""

import difflib
import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

_Choice = TypeVar("_Choice", bound=str)
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
# A field joins these columns of `export pages` and rows=pages, so it needs another name. It replaces any other.
_COLUMNS = frozenset(
    """url outcome status detail depth parent final_url title content_type internal noindex inlinks outlinks pagerank
    content_pagerank checked corpus description h1 canonical indexable lang bytes seconds text markdown language
    author published""".split()  # noqa: SIM905
)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def nearest(name: str, known: Iterable[str]) -> str:
    return difflib.get_close_matches(name.lower().replace("-", "_"), list(known), n=1, cutoff=0)[0]


def text(value: str) -> str:
    if not value:
        raise ValueError("give it a value")
    return value


def yes_or_no(value: str) -> bool:
    if value.lower() in ("yes", "y", "true", "on", "1"):
        return True
    if value.lower() in ("no", "n", "false", "off", "0"):
        return False
    raise ValueError("type yes or no")


def sitemap(value: str) -> str:
    with suppress(ValueError):
        return "auto" if yes_or_no(value) else ""
    return text(value)


def count(value: str) -> int:
    if not re.fullmatch(r"\d{1,15}|\d{1,3}(?:[,_]\d{3}){1,4}", value, re.ASCII):
        raise ValueError("type a whole number, 0 or more, such as 100")
    return int(value.replace(",", ""))


def number(value: str) -> float:
    if not re.fullmatch(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?", value) or not math.isfinite(float(value)):
        raise ValueError("type a number such as 0.25")
    return float(value)


def share(value: str) -> float:
    if not 0 <= number(value) <= 1:
        raise ValueError("type a number from 0 to 1")
    return float(value)


def duration(value: str) -> timedelta:
    part = r"(\d{1,7}(?:\.\d+)?) ?([smhd])"
    value = value.lower() + ("s" if value[-1:].isdigit() and not re.search("[a-zA-Z]", value) else "")
    if not re.fullmatch(f"(?:{part} ?)+", value):
        raise ValueError("type a time such as 90s, 6m or 2h")
    return timedelta(seconds=sum(float(n) * _SECONDS[unit] for n, unit in re.findall(part, value)))


def regex(value: str) -> re.Pattern[str]:
    try:
        return re.compile(text(value))
    except (re.error, OverflowError) as error:
        raise ValueError(f"not a regular expression ({error}); put \\ before a plain ( [ * ? or +") from None


def names(value: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text(value).split(",") if name.strip())


def choice(*choices: _Choice) -> Callable[[str], _Choice]:
    def read(value: str) -> _Choice:
        for known in choices:
            if known == value.lower():
                return known
        raise ValueError(f"type one of {', '.join(choices)}")

    return read


def file(value: str) -> Path:
    path = Path(text(value)).expanduser()
    if not path.exists() or path.is_dir():
        raise ValueError("there is no such file")
    return path


def css(value: str) -> str:
    from webcrawl.extract.document import check_selector

    try:
        check_selector(text(value))
    except ValueError:
        raise ValueError("type a CSS selector such as button.more or #login") from None
    return value


def header_test(value: str) -> tuple[str, re.Pattern[str]]:
    name, colon, pattern = value.partition(":")
    if not colon or not _HEADER_NAME.fullmatch(name.strip()):
        raise ValueError("type NAME:REGEX, such as Content-Language:^en")
    return name.strip().lower(), regex(pattern.strip())


def header_lines(value: str) -> tuple[tuple[str, str], ...]:
    lines = [line.strip().partition(":") for line in text(value).splitlines() if line.strip()]
    if not all(colon and _HEADER_NAME.fullmatch(name) and rest.isprintable() for name, colon, rest in lines):
        raise ValueError("type 'Name: value', one header to a line")
    return tuple((name, rest.strip()) for name, _, rest in lines)


def form_fields(value: str) -> tuple[tuple[str, str], ...]:
    from urllib.parse import parse_qsl

    try:
        return tuple(parse_qsl(text(value), keep_blank_values=True, strict_parsing=True))
    except ValueError:
        raise ValueError("type name=value&other=value") from None


def selectors(value: str) -> tuple[tuple[str, str], ...]:
    from webcrawl.extract.fields import check_selector

    found: dict[str, str] = {}
    for part in filter(str.strip, re.findall(r"""(?:"[^"]*"|'[^']*'|[^;\n])+""", text(value))):
        name, _, selector = map(str.strip, part.partition("="))
        if not (selector and re.fullmatch(r"\w[\w-]*", name)):
            raise ValueError("type NAME=SELECTOR; NAME=SELECTOR, such as price=.price::text")
        if name in found or name in _COLUMNS:
            raise ValueError(f"there is a column {name} already, so choose another name")
        check_selector(selector)
        found[name] = selector
    return tuple(found.items())
