"""Each entry of the word lists has an example, which its own pattern matches and the product recognises."""

import re
from pathlib import Path

import pytest
import turbohtml
from scrapy.http import HtmlResponse

from webcrawl import signatures
from webcrawl.analysis.diff.passages import _SPAN, without_clocks
from webcrawl.analysis.tables.nodes import _NOT_FOUND
from webcrawl.extract.boilerplate import remove_boilerplate, remove_named_boilerplate
from webcrawl.extract.pages import _is_challenge
from webcrawl.signatures.secrets import is_secret
from webcrawl.urls.actions import _words, action_in
from webcrawl.urls.canonical import Canonicalizer
from webcrawl.urls.hazards import hazard

URL = "https://a.test/"


def acts(pattern, query):
    return re.search(pattern, "=".join(map(_words, query.split("=")))) and action_in(f"{URL}?{query}")


def is_dropped(pattern, query):
    return re.match(pattern, query, re.I) and Canonicalizer()(f"{URL}?{query}") == URL


def is_wall(body="", headers=None):
    return _is_challenge(HtmlResponse(URL, body=body.encode(), headers=headers), by_body=True)


def is_removed(pattern, markup):
    tree = turbohtml.parse(f"<body>{markup}<p>The text of the page, which is longer.")
    is_named = pattern in markup or tree.select(pattern)
    remove_boilerplate(tree)
    remove_named_boilerplate(tree)
    return is_named and "Menu" not in tree.text and "longer" in tree.text


def found(recognises):
    return lambda pattern, example: re.search(pattern, example, re.I) and recognises(example)


CHECKS = {
    "actions": acts,
    "parameters.tracking": is_dropped,
    "parameters.sessions": is_dropped,
    "parameters.views": lambda pattern, name: re.fullmatch(pattern, name),
    "clocks.units": found(lambda unit: without_clocks(f"5 {unit} ago") == "(time)"),
    "clocks.ages": lambda pattern, age: re.search(pattern.replace("SPAN", _SPAN), age, re.I),
    "clocks.timings": found(lambda timing: without_clocks(timing) == "(time)"),
    "boilerplate": is_removed,
    "not_found": found(_NOT_FOUND.fullmatch),
    "hazards.logging_out": found(lambda text: hazard(URL, text) == "logging out"),
    "hazards.deleting": found(lambda text: hazard(URL, text) == "deleting"),
    "bot_walls.headers": lambda name, value: is_wall(headers={name: value}),
    "bot_walls.titles": found(lambda title: is_wall(f"<title>{title}</title>")),
    "bot_walls.markup": found(is_wall),
    "secrets.anywhere": found(is_secret),
    "secrets.in_headers": found(lambda name: is_secret(name, is_header=True) and not is_secret(name)),
}
TOPICS = sorted(path.stem for path in Path(signatures.__file__).parent.glob("*.toml"))


@pytest.mark.parametrize(
    ("topic", "name"), [(topic, name) for topic in TOPICS for name in signatures.lists_in(topic)]
)
def test_each_example_is_recognised(topic, name):
    check = CHECKS.get(topic) or CHECKS[f"{topic}.{name}"]
    examples = signatures.lists_in(topic)[name]
    assert [pattern for pattern, example in examples.items() if not check(pattern, example)] == []
