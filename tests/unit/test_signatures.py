"""Each entry of the word lists has an example, which its own pattern matches and the product recognises."""

import re
from pathlib import Path

import pytest
import turbohtml
from scrapy.http import HtmlResponse

from webcrawl import signatures
from webcrawl.analysis.diff.passages import _SPAN, without_clocks
from webcrawl.analysis.tables.nodes import _NOT_FOUND
from webcrawl.extract.main.boilerplate import remove_boilerplate, remove_named_boilerplate, remove_regions
from webcrawl.extract.marks import is_script_button, marks_of
from webcrawl.extract.pages import _is_challenge
from webcrawl.frontier.caution import UsersCaution
from webcrawl.items import Link, Page
from webcrawl.policies.robots import Rules
from webcrawl.signatures.secrets import is_secret
from webcrawl.urls.actions import action_in, snake_case, users_action_in
from webcrawl.urls.canonical import Canonicalizer
from webcrawl.urls.hazards import hazard

URL = "https://a.test/"


def acts(pattern, query):
    return re.search(pattern, "=".join(map(snake_case, query.split("=")))) and action_in(f"{URL}?{query}")


def is_dropped(pattern, query):
    return re.match(pattern, query, re.I) and Canonicalizer()(f"{URL}?{query}") == URL


def is_wall(body="", headers=None):
    return _is_challenge(HtmlResponse(URL, body=body.encode(), headers=headers), by_body=True)


def is_removed(pattern, markup):
    tree = turbohtml.parse(f"<body>{markup}<p>The text of the page, which is longer.")
    is_named = pattern in markup or tree.select(pattern)
    remove_boilerplate(tree)
    remove_regions(tree.select_one("body"))
    remove_named_boilerplate(tree)
    return is_named and "Menu" not in tree.text and "longer" in tree.text


def is_marked(selector, attribute):
    tree = turbohtml.parse(f'<a href="/a" {attribute}>Link</a>')
    return tree.select(selector) and all(acts for _, acts in marks_of(tree).values()) and marks_of(tree)


def found(recognises):
    return lambda pattern, example: re.search(pattern, example, re.I) and recognises(example)


CHECKS = {
    "actions": acts,
    "actions.also_things": found(lambda query: not users_action_in(f"{URL}?{query}")),
    "actions.attributes": found(lambda query: not users_action_in(f"{URL}?{query}")),
    "actions.topics": found(lambda path: not users_action_in(URL + path[1:])),
    "actions.with_an_id": found(lambda path: users_action_in(URL + path[1:])),
    "actions.screens": found(lambda path: users_action_in(URL + path[1:])),
    "actions.collections": found(lambda path: not users_action_in(URL + path[1:])),
    "actions.preferences": found(
        lambda query: UsersCaution(Page(URL)).why_left_alone(Link(f"{URL}?{query}"))
    ),
    "crawlers": lambda _, agent: Rules(
        f"User-agent: {agent}\nDisallow: /".encode(), "webcrawl", is_training=True
    ).refusal(URL),
    "marks": is_marked,
    "marks.buttons": lambda selector, markup: is_script_button(turbohtml.parse(markup).select(selector)[0]),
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
    check = CHECKS.get(f"{topic}.{name}") or CHECKS[topic]
    examples = signatures.lists_in(topic)[name]
    assert [pattern for pattern, example in examples.items() if not check(pattern, example)] == []
