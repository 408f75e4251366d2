import hashlib
import json

import pytest

from tests.analysis.finished import Finished
from tests.support.cli import Cli
from tests.support.crawled import assert_plain_failure
from tests.support.prose import prose
from tests.support.site import Site, page, plain

pytestmark = pytest.mark.xdist_group("analysis")

FIELDS = "url title text language fetched_at score sha256 markdown author published description canonical"
TEXTS = {
    "/bees": "Bees gather nectar and turn it into honey, kept in the wax combs of the hive.",
    "/boats": "A sailing boat tacks into the wind, while its keel and rudder hold it on its course.",
    "/Bees": "The beekeeper lifts a frame and takes some honey, but leaves enough for the winter.",
}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    routes = {path: page(text=f"<main><p>{text}</p></main>", title="Notes") for path, text in TEXTS.items()}
    cli, site = Cli(tmp_path_factory.mktemp("corpus") / "work"), Site(routes | {"/": page(*TEXTS)})
    try:
        cli.crawl(site.url, corpus="yes", min_length=50)
    finally:
        site.stop()
    return Finished(cli, site)


def test_each_accepted_page_is_a_row(corpus):
    rows = corpus.rows("export", "corpus", "-")
    assert {row["url"]: row["text"] for row in rows} == TEXTS
    for row in rows:
        assert list(row) == [*FIELDS.split(), "reserved", "license"]
        assert (row["language"], row["sha256"]) == ("en", hashlib.sha256(row["text"].encode()).hexdigest())


def test_top_keeps_those_most_like_the_sample(corpus):
    assert_plain_failure(corpus.cli("export", "corpus", "-", "--top", "2", status=2), "--sample")
    (corpus.cli.folder / "sample.txt").write_text("A hive of bees makes honey and wax from nectar.")
    rows = corpus.rows("export", "corpus", "-", "--top", "2", "--sample", "sample.txt")
    assert [row["url"] for row in rows] == ["/bees", "/Bees"]
    assert rows[0]["score"] > rows[1]["score"] > 0


def test_a_folder_gets_a_file_for_each_and_keeps_what_it_had(corpus, tmp_path):
    (tmp_path / "mine.txt").write_text("Mine")
    done = corpus.cli("export", "corpus", tmp_path)
    assert sorted(path.read_text() for path in tmp_path.glob("*.txt")) == sorted([*TEXTS.values(), "Mine"])
    assert len({path.name.lower() for path in tmp_path.glob("*.txt")}) == 4
    assert "not part of this export: 1" in done.stderr


def test_a_markdown_folder_has_front_matter_that_no_title_can_break(cli, serve):
    title = 'Bees: a "guide" --- #1 {x: [y]} é'
    head = "<meta name=author content='Ann Lee'><meta name=date content=2024-05-31>"
    body = f"{head}<main><h1>Bees</h1><p>{prose('bees')} <a href=notes.txt>Notes</a></p></main>"
    notes = f"# {prose('notes')}\n    <b>indented</b>"
    site = serve({"/": page(text=body, title=title), "/notes.txt": plain(notes)})
    cli.crawl(site.url, corpus="yes")
    cli("export", "corpus", "out.d:md")
    files = {}
    for path in (cli.folder / "out.d").glob("*.md"):
        _, front, markdown = path.read_text().split("---\n", 2)
        fields = {
            name: json.loads(value) for name, value in (line.split(": ", 1) for line in front.splitlines())
        }
        files[fields["url"].removeprefix(site.origin)] = fields, markdown.strip()
    fields, markdown = files["/"]
    assert (fields["title"], fields["author"], fields["published"]) == (title, "Ann Lee", "2024-05-31")
    assert markdown == f"# Bees\n\n{prose('bees')} [Notes]({site.origin}/notes.txt)"
    assert files["/notes.txt"][1] == f"```\n{notes}\n```"
    assert "author" not in files["/notes.txt"][0]


def test_markdown_on_standard_output_is_the_whole_corpus(corpus):
    markdown = corpus.cli("export", "corpus", "-:md").stdout
    assert all(text in markdown for text in TEXTS.values())
