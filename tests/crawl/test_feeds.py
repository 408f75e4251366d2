import csv
import gzip
import json
from xml.etree import ElementTree

import pytest

from tests.support.cli import crawl_args, short, wait_until
from tests.support.crawled import Crawled, assert_plain_failure, assert_says
from tests.support.gate import Gate, flat_site
from tests.support.site import page

pytestmark = pytest.mark.xdist_group("feeds")

FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(A1)"]
TEXTS = [*FORMULAS, 'Ünï, "quoted" & <b>']
ROUTES = {
    "/": page(
        text="".join(f'<a href="/{i}">{text.replace("<", "&lt;")}</a>' for i, text in enumerate(TEXTS))
    ),
    "/0": page("/"),
}
FEEDS = {
    "rows.jsonl": {"format": "jsonlines"},
    "packed.jsonl.gz": {
        "format": "jsonlines",
        "postprocessing": ["scrapy.extensions.postprocessing.GzipPlugin"],
    },
    "batch-%(batch_id)d.json": {"format": "json", "batch_item_count": 4},
    "timed/%(name)s-%(time)s.jsonl": {"format": "jsonlines"},
    "stdout:": {"format": "jsonlines"},
}


def read_csv(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def in_order(rows):
    return sorted(rows, key=lambda row: (row["from"], row["to"]))


@pytest.fixture(scope="module")
def site(serve_shared):
    return serve_shared(ROUTES)


@pytest.fixture(scope="module")
def formats(new_cli, site):
    cli = new_cli()
    (cli.folder / "out.jsonl").write_text("from an earlier day\n")
    names = [f"out.{extension}" for extension in ("jsonl", "json", "csv", "xml", "txt")]
    return Crawled(cli, site, *(part for name in names for part in ("-O", name)))


@pytest.fixture(scope="module")
def configured(new_cli, site):
    return Crawled(new_cli(), site, FEEDS=json.dumps(FEEDS))


def test_json_feeds_hold_the_rows_of_links_jsonl_and_replace_what_was_there(formats):
    expected = in_order(formats.links.values())
    assert [row["text"] for row in expected] == [*TEXTS, "link"]
    assert in_order(formats.cli.rows("out.jsonl")) == expected
    assert in_order(json.loads((formats.cli.folder / "out.json").read_text())) == expected


def test_an_xml_feed_has_an_item_for_each_edge(formats):
    items = ElementTree.parse(formats.cli.folder / "out.xml").getroot()
    assert sorted((item.findtext("link"), item.findtext("text")) for item in items) == sorted(
        (row["link"], row["text"]) for row in formats.links.values()
    )


def test_a_txt_feed_has_the_bare_link_lines(formats):
    lines = (formats.cli.folder / "out.txt").read_text().splitlines()
    assert sorted(lines) == sorted(row["link"] for row in formats.links.values())


def test_in_csv_a_pages_text_never_becomes_a_formula(formats):
    rows = in_order(read_csv(formats.cli.folder / "out.csv"))
    assert list(rows[0]) == ["from", "to", "kind", "text", "internal", "nofollow", "link"]
    for row, text in zip(rows, [*TEXTS, "link"], strict=True):
        assert row["text"].endswith(text)
        assert row["text"][0] not in "=+-@"


def test_with_a_feed_standard_output_is_empty_and_no_staging_file_is_left(formats):
    assert formats.done.stdout == ""
    assert {path.stem for path in formats.cli.folder.iterdir()} <= {"out", "crawls", "export"}


def test_the_feeds_setting_takes_post_processing_standard_output_and_names_with_the_time(configured):
    folder, expected = configured.cli.folder, in_order(configured.links.values())
    (timed,) = folder.glob("timed/site-2*T*.jsonl")
    texts = [(folder / "rows.jsonl").read_text(), timed.read_text(), configured.done.stdout]
    for text in [*texts, gzip.decompress((folder / "packed.jsonl.gz").read_bytes())]:
        assert in_order(map(json.loads, text.splitlines())) == expected


def test_batches_count_edge_rows(configured):
    batches = [json.loads(path.read_text()) for path in sorted(configured.cli.folder.glob("batch-*"))]
    assert [len(batch) for batch in batches] == [4, 2]
    assert in_order(batches[0] + batches[1]) == in_order(configured.links.values())


def test_appending_keeps_earlier_rows_and_the_chosen_fields_and_never_repeats_a_header(cli, site):
    for _ in range(2):
        cli.crawl(site.url, "-o", "out.csv", "-o", "out.jsonl", FEED_EXPORT_FIELDS="to,from")
    for rows in (read_csv(cli.folder / "out.csv"), cli.rows("out.jsonl")):
        assert [list(row) for row in rows] == [["to", "from"]] * 12
        assert in_order(rows[:6]) == in_order(rows[6:])


@pytest.mark.parametrize(("name", "content"), [("out.json", "[]"), ("out.xml", "<items/>")])
def test_appending_to_a_file_that_it_would_corrupt_is_refused(cli, serve, name, content):
    site = serve(ROUTES)
    (cli.folder / name).write_text(content)
    assert_plain_failure(cli.crawl(site.url, "-o", name, status=2), name, "-O")
    assert (cli.folder / name).read_text() == content
    assert not site.log


def test_a_feed_that_cannot_be_written_fails_before_any_request(cli, serve):
    site = serve(ROUTES)
    (cli.folder / "file").touch()
    assert_plain_failure(cli.crawl(site.url, "-O", "file/out.jsonl", status=1), "file/out.jsonl")
    assert not site.log


def test_a_feed_on_a_full_device_is_a_failure(cli, site):
    assert_says(cli.crawl(site.url, "-O", "/dev/full:jsonl", status=1), "/dev/full", "No space left")


def test_closespider_itemcount_counts_pages_and_not_edges(cli, serve):
    site = serve(flat_site(40)[0])
    crawled = Crawled(cli, site, CLOSESPIDER_ITEMCOUNT=5, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert 5 <= len({source for source, _ in crawled.links}) <= 10


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_with_a_byte_order_mark_has_only_one_after_an_append(cli, site, encoding):
    for _ in range(2):
        cli.crawl(site.url, "-o", "out.csv", FEED_EXPORT_ENCODING=encoding)
    rows = list(csv.DictReader((cli.folder / "out.csv").read_text(encoding).splitlines()))
    assert len(rows) == 12
    assert in_order(rows[:6]) == in_order(rows[6:])


def test_appended_values_stand_under_the_files_own_header(cli, site):
    (cli.folder / "out.csv").write_text("to,note, From\nb,mine,a\n", encoding="utf-8-sig")
    cli.crawl(site.url, "-o", "out.csv")
    rows = list(csv.DictReader((cli.folder / "out.csv").read_text("utf-8-sig").splitlines()))[1:]
    assert sorted((row["note"], row[" From"], row["to"]) for row in rows) == [
        ("", *edge) for edge in cli.edges()
    ]


def test_the_mode_create_never_replaces_a_file_that_the_run_did_not_write(cli, site):
    (cli.folder / "p-2.jsonl").write_text("precious")
    for _ in range(2):  # the second continues the run
        done = cli.crawl(
            site.url,
            "-o",
            "p-%(batch_id)d.jsonl",
            FEED_MODE="create",
            FEED_EXPORT_BATCH_ITEM_COUNT=2,
            status=2,
        )
        assert_says(done, "p-2.jsonl exists")
    assert (cli.folder / "p-2.jsonl").read_text() == "precious"


@pytest.mark.parametrize("mode", ["append", "create"])
def test_a_killed_run_may_replace_the_batches_that_it_wrote(cli, serve, mode):
    routes, edges = flat_site(30)
    site = serve(gate := Gate(routes, allowed=20))
    args = crawl_args(site.url, "-o", "b-%(batch_id)d.json", FEED_MODE=mode, FEED_EXPORT_BATCH_ITEM_COUNT=7)
    gate.wait(process := cli.start(*args))
    wait_until((cli.folder / "b-2.json").exists)
    process.kill()
    process.wait()
    gate.reopen()
    cli(*args)
    rows = [row for path in cli.folder.glob("b-*.json") for row in json.loads(path.read_text())]
    assert sorted((short(row["from"], site), short(row["to"], site)) for row in rows) == edges


HOOKS = """
from pathlib import Path
from scrapy import signals

def renamed(row):
    yield {"target": row["to"], "share": 1 / int(row["to"][-1].replace("/", "0"))}

class Uploader:
    @classmethod
    def from_crawler(cls, crawler):
        crawler.signals.connect((uploader := cls()).closed, signals.feed_slot_closed)
        return uploader

    def closed(self, slot):
        print(len(Path(slot.uri).read_text().splitlines()))
"""


@pytest.mark.parametrize("flag", ["-O", "-o"])
def test_a_feed_is_in_place_when_its_signal_is_sent(cli, site, flag):
    (cli.folder / "hooks.py").write_text(HOOKS)
    assert cli.crawl(site.url, flag, "out.jsonl", EXTENSIONS='{"hooks.Uploader": 1}').stdout == "6\n"


def test_a_processor_may_rename_fields_and_its_error_costs_only_that_row(cli, site):
    (cli.folder / "hooks.py").write_text(HOOKS)
    feeds = {"a.csv": {"item_processor": "hooks.renamed", "fields": ["target"]}, "b.jsonl": {}}
    assert_says(cli.crawl(site.url, FEEDS=json.dumps(feeds), status=1), "ZeroDivisionError")
    assert sorted(row["target"][-1] for row in read_csv(cli.folder / "a.csv")) == list("1234")
    assert len(cli.rows("b.jsonl")) == 6


@pytest.mark.parametrize(
    "options",
    [
        {"item_processor": "no.such"},
        {"postprocessing": ["no.Such"]},
        {"encoding": "utf-9"},
        {"mode": "overwite"},
    ],
)
def test_a_misspelt_option_of_a_feed_is_wrong_usage(cli, site, options):
    assert_plain_failure(cli.crawl(site.url, FEEDS=json.dumps({"a.jsonl": options}), status=2), "feed")
    assert not list(cli.folder.glob("*a.jsonl*"))
