"""Puts the data, the style and the scripts into one HTML file."""

import base64
import hashlib
from html import escape
from importlib.resources import files
from string import Template

import msgspec

from webcrawl.analysis.report.data import Report

# Each may use what the ones before it define.
_SCRIPTS = (
    *("dom", "text", "site", "address", "groups", "layout", "tree", "search", "details"),
    *("csv", "table", "overview", "problems", "listings", "main"),
)


def render(report: Report) -> str:
    style = "".join(_resource(f"{name}.css") for name in ("page", "tree", "table"))
    script = '"use strict";\n' + "\n".join(_resource(f"{name}.js") for name in _SCRIPTS)
    return Template(_resource("page.html")).substitute(
        title=escape(report.start_urls[0]),
        # Even a slip in a script could then neither run a page's text nor make a request.
        policy=f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}",
        style=style,
        script=script,
        # With no "<" left, nothing in the data can end its element.
        data=msgspec.json.encode(report).decode().replace("<", "\\u003c"),
    )


def _resource(name: str) -> str:
    return files("webcrawl.analysis.report").joinpath(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
