"""Ranking and main text on real sites."""

import re
from statistics import mean

import pytest
import turbohtml

from tests.support.cli import Cli
from tests.support.manuals import MANUALS, main_text_of, serve_manual
from tests.support.topics import TOPICS


def needs(name):
    return pytest.mark.skipif(bool(MANUALS[name].missing), reason=MANUALS[name].missing)


@needs("python")
def test_similarity_finds_most_of_the_section_on_the_samples_subject(tmp_path):
    topics = [topic for topic in TOPICS if topic.manual == "python"]
    with serve_manual("python") as nginx:
        # One at a time, as the order of the answers steers the ranker.
        in_order = {"CONCURRENT_REQUESTS_PER_DOMAIN": 1}
        found = [
            topic.found(Cli(tmp_path / topic.subject), nginx, "similarity", **in_order) for topic in topics
        ]
    assert sum(found) >= 0.6 * sum(topic.size for topic in topics)


@pytest.mark.parametrize(
    ("manual", "boilerplate"),
    [
        pytest.param("postgresql", ["Prev", "Home"], marks=needs("postgresql")),
        pytest.param(
            "python", ["Previous topic", "Report a Bug", "© Copyright", "Navigation"], marks=needs("python")
        ),
    ],
)
def test_main_text_has_no_menu_footer_or_anchor_mark(manual, boilerplate):
    paths = [path for path in sorted(MANUALS[manual].root.rglob("*.html"))[::12] if path.name != "index.html"]
    assert len(paths) > 30
    for path in paths:
        html = path.read_bytes()
        lines = main_text_of(path).text.splitlines()
        assert any(word.encode() in html for word in boilerplate)
        assert not [line for line in lines if line.startswith(tuple(f"{word} " for word in boilerplate))], (
            path
        )
        assert not [line for line in lines if line in boilerplate or line.endswith("¶")], path


@pytest.mark.parametrize(
    "manual", [pytest.param(name, marks=needs(name)) for name in ("postgresql", "python")]
)
def test_main_text_keeps_the_words_and_every_code_block(manual):
    shares, blocks = [], 0
    for path in sorted(MANUALS[manual].root.rglob("*.html"))[::10]:
        text = main_text_of(path).text
        tree = turbohtml.parse(path.read_bytes()).remove("script,.navheader,.navfooter")
        content = tree.select_one("[role=main]") or tree.select_one("body")
        words = set(re.findall(r"\w+", content.to_text()))
        shares.append(len(words & set(re.findall(r"\w+", text))) / len(words))
        for pre in content.select("pre"):
            blocks += 1
            assert pre.text.strip("\n") in text, path
    assert blocks > 100
    assert mean(shares) >= 0.99
