"""Puts the data, the style and the scripts into one HTML file."""

import base64
import hashlib
from collections.abc import Iterator
from html import escape
from importlib.resources import files
from string import Template

import msgspec

from webcrawl.analysis.report.data import Report

_DATA = "\0"  # stands for the data while the rest is filled in
_PART = 1 << 20
# Each may use what the ones before it define.
_SCRIPTS = (
    *("dom", "text", "site", "address", "groups", "layout", "tree", "search", "details"),
    *("csv", "table", "overview", "problems", "listings", "plot", "network", "main"),
)


def render(report: Report) -> Iterator[bytes]:
    """Yield the file in parts, as the data of a large run would not fit in memory several times."""
    style = "".join(_resource(f"{name}.css") for name in ("page", "tree", "table", "plot"))
    script = '"use strict";\n' + "\n".join(_resource(f"{name}.js") for name in _SCRIPTS)
    page = Template(_resource("page.html")).substitute(
        title=escape(report.start_urls[0]),
        # Even a slip in a script could then neither run a page's text nor make a request.
        policy=f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}",
        style=style,
        script=script,
        data=_DATA,
    )
    head, _, tail = page.partition(_DATA)
    yield head.encode()
    data = msgspec.json.encode(report)
    for start in range(0, len(data), _PART):
        # With no "<" left in the data, nothing can end its element.
        yield data[start : start + _PART].replace(b"<", b"\\u003c")
    yield tail.encode()


def _resource(name: str) -> str:
    return files("webcrawl.analysis.report").joinpath(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
