"""Fields, pages in feeds, and the formats of exports. It runs the examples of docs/collect.md."""

import csv
import gzip
import json
import logging
import shlex

import boto3
import pyarrow.parquet
import pytest
from moto.server import ThreadedMotoServer

from tests.support.cli import crawl_args
from tests.support.crawled import assert_says
from tests.support.docs import blocks, save_example
from tests.support.gate import Gate, flat_site
from tests.support.site import Reply, page


def shop(price="9.90"):
    return {
        "/": page("/a", title="Café ☕"),
        "/a": page(text=f'<p>A fine lamp.</p><b class="price"> {price} </b><span id="sku">L1</span>'),
        "/stock/L1": Reply('{"left": 3}', headers={"Content-Type": "application/json"}),
    }


def run_example(cli, site, number):
    for line in blocks("collect.md", "sh")[number].replace("\\\n", "").splitlines():
        _, first, *rest = shlex.split(line.replace("https://example.com/", site.url))
        cli(*(crawl_args(first, *rest) if first == site.url else [first, *rest]))


def read_csv(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_fields_are_columns_and_a_change_in_one_is_named(cli, serve):
    site = serve(routes := shop())
    run_example(cli, site, 0)
    assert [(row["price"], row["sku"]) for row in read_csv(cli.folder / "pages.csv")] == [
        ("", ""),
        ("9.90", "L1"),
    ]
    routes |= shop("12.00")
    (cli.folder / "webcrawl.toml").write_text(blocks("collect.md", "toml")[0])
    cli.crawl(site.url)
    cli("diff", "-O", "changes.jsonl", status=None)
    (change,) = cli.rows("changes.jsonl")
    assert (change["change"], change["detail"]) == ("page_changed", 'price: "9.90" -> "12.00"; main text')


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"fields": "price=.a::"}, "neither CSS nor XPath"),
        ({"fields": "a=//a[ends-with(@href, 'x')]"}, "has no ends-with()"),
        ({"fields": "title=h1"}, "a column title"),
        ({"FEED_EXPORT_FIELDS": "url,title,text"}, "url"),
    ],
)
def test_a_bad_selector_or_column_is_refused_before_any_request(cli, serve, options, words):
    assert_says(cli.crawl((site := serve(shop())).url, "-O", "x.jsonl", status=2, **options), words)
    assert site.log == []


@pytest.mark.parametrize("name", ["license", "in_sitemap"])
def test_a_field_replaces_a_column_whose_name_it_may_take(cli, serve, name):
    site = serve(shop())
    cli.crawl(site.url + "a", "-O", "feed.jsonl", corpus="yes", rows="pages", fields=f"{name}=#sku::text")
    assert [cli.rows("feed.jsonl")[0][name], cli.pages(site)["/a"][name]] == ["L1", "L1"]


def test_pages_in_feeds_and_exports_in_each_form(cli, serve):
    run_example(cli, site := serve(shop()), 1)
    rows = {row["url"]: row for row in cli.rows("pages-1.jsonl")}
    assert (rows[site.url]["title"], "A fine lamp." in rows[site.url + "a"]["text"]) == ("Café ☕", True)
    pages, folder = cli.export("pages"), cli.folder
    cli("export", "pages", "p.parquet")
    assert pyarrow.parquet.read_table(folder / "p.parquet").to_pylist() == pages
    cli("export", "pages", "p.jsonl.gz", "-s", "FEED_EXPORT_ENCODING=latin-1")
    packed = gzip.decompress((folder / "p.jsonl.gz").read_bytes())
    assert (b"Caf\xe9" in packed, [*map(json.loads, packed.decode("latin-1").splitlines())]) == (True, pages)
    assert_says(
        cli("export", "pages", "p.csv", "-s", "FEED_EXPORT_ENCODING=latin-1", status=1), "latin-1 has no"
    )
    assert_says(cli("export", "corpus", "s3://bucket/x.jsonl", status=2), "local files")
    assert_says(cli("export", "pages", "p.xlsx.gz", status=2), "compressed already")
    assert not [*folder.glob("s3:"), *folder.glob("p.csv")]


def test_the_spider_in_the_docs(cli, serve):
    save_example("collect.md", "stock.py", cli.folder)
    run_example(cli, serve(shop()), 2)
    assert cli.rows("stock.jsonl") == [{"sku": "L1", "left": 3}]
    assert read_csv(cli.folder / "stock.csv") == [{"sku": "L1", "left": "3"}]


@pytest.fixture
def s3(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    (server := ThreadedMotoServer("127.0.0.1", 0, verbose=False)).start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    client = boto3.client(
        "s3", "us-east-1", endpoint_url=endpoint, aws_access_key_id="a", aws_secret_access_key="b"
    )
    client.create_bucket(Bucket="pages")
    yield client, {"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b"}
    for one in client.list_objects_v2(Bucket="pages").get("Contents", []):  # they outlive the server
        client.delete_object(Bucket="pages", Key=one["Key"])
    server.stop()


@pytest.mark.parametrize("target", ["s3://pages/%(batch_id)d.jsonl", "batches/%(batch_id)d.jsonl"])
def test_batches_hold_each_page_once_across_a_kill_and_a_stop(cli, serve, s3, target):
    (client, settings), (routes, _) = s3, flat_site(60)
    site = serve(gate := Gate(routes))
    command = crawl_args(site.url, "-o", target, rows="pages", FEED_EXPORT_BATCH_ITEM_COUNT=8, **settings)
    for stop in ("terminate", "kill"):
        gate.reopen(21)
        gate.wait(process := cli.start(*command))
        getattr(process, stop)()
        process.wait()
    gate.reopen()
    cli(*command)
    keys = [one["Key"] for one in client.list_objects_v2(Bucket="pages").get("Contents", [])]
    batches = [client.get_object(Bucket="pages", Key=key)["Body"].read().splitlines() for key in keys]
    batches += [path.read_bytes().splitlines() for path in cli.folder.glob("batches/*.jsonl")]
    assert max(map(len, batches)) == 8
    urls = sorted(json.loads(line)["url"] for batch in batches for line in batch)
    assert urls == sorted(site.origin + path for path in routes)
