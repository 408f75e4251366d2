"""The word lists by which things are recognised, as data.

Each TOML file here has named lists. An entry's key is its pattern, and its value is an example that the tests try.
"""

import tomllib
from functools import cache
from importlib.resources import files


@cache
def lists_in(topic: str) -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__name__).joinpath(f"{topic}.toml").read_text(encoding="utf-8"))


def entries(topic: str, name: str) -> list[str]:
    return list(lists_in(topic)[name])


def any_of(topic: str, *names: str) -> str:
    """Return a regular expression that matches any entry of these lists."""
    return f"(?:{'|'.join(pattern for name in names for pattern in entries(topic, name))})"
