"""When the same command continues a run, when it starts a new one, and when it keeps its hands off."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.cli import crawl_args, wait_until
from tests.support.crawled import assert_plain_failure
from tests.support.gate import Gate, flat_site
from tests.support.site import page

pytestmark = pytest.mark.xdist_group("resume")

ROUTES, EDGES = flat_site(30)
HOUR = 3600


@pytest.fixture(scope="module")
def interrupted(new_cli, serve_shared):
    cli, gate = new_cli(), Gate(ROUTES, 10)
    site = serve_shared(gate)
    process = cli.start(*crawl_args(site.url))
    gate.wait(process)
    process.terminate()
    cli.finish(process, status=3)
    gate.reopen()
    return cli.folder, site


@pytest.fixture
def site(cli, interrupted):
    """The site of which `cli` now holds an unfinished run."""
    folder, site = interrupted
    shutil.copytree(folder, cli.folder, dirs_exist_ok=True)
    site.log.clear()
    return site


def change_store(cli, statement):
    with closing(sqlite3.connect(cli.crawl_folder / "crawl.sqlite")) as store, store:
        store.execute(statement)


def contents(folder):
    """Merely reading a store may leave SQLite's shared memory and an empty log beside it."""
    files = (path for path in folder.iterdir() if path.stat().st_size and not path.name.endswith("-shm"))
    return {path.name: path.read_bytes() for path in files}


@pytest.mark.parametrize(
    ("hours", "options", "continues"),
    [
        pytest.param(23, {"CONCURRENT_REQUESTS_PER_DOMAIN": 2}, True, id="another pace within a day"),
        pytest.param(0, {"DEPTH_LIMIT": 2}, False, id="another depth"),
        pytest.param(0, {"deny": "elsewhere"}, False, id="another deny"),
        pytest.param(0, {"resume": "no"}, False, id="resume=no"),
        pytest.param(25, {}, False, id="over a day old"),
        pytest.param(25, {"resume": "yes"}, True, id="resume=yes ignores age"),
        pytest.param(25, {"JOBDIR": "{folder}"}, True, id="JOBDIR ignores age"),
    ],
)
def test_an_unfinished_run_is_continued_only_if_it_is_the_same_job(cli, site, hours, options, continues):
    change_store(cli, f"UPDATE runs SET updated = updated - {hours * HOUR}")
    done = cli.crawl(site.url, **{k: str(v).format(folder=cli.crawl_folder) for k, v in options.items()})

    assert ("Continuing run 1" in done.stderr) == continues
    assert len(site.targets) == len(ROUTES) - (10 if continues else 0)
    assert cli.edges(site) == EDGES


def test_a_run_that_an_end_condition_stopped_is_over_and_each_run_is_listed_and_summarised(cli, serve):
    site = serve(ROUTES)
    cli.crawl(site.url, CLOSESPIDER_PAGECOUNT=5, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    first = cli.summary
    site.log.clear()
    assert "Continuing" not in cli.crawl(site.url).stderr

    assert sorted(site.targets) == sorted(ROUTES)
    assert (first["run"], first["reason"]) == (1, "closespider_pagecount")
    second = cli.summary
    assert [second[key] for key in ("run", "state", "pages", "links")] == [2, "finished", 31, 60]
    rows = [line.split() for line in cli("runs").stdout.splitlines()]
    assert sorted(row[0] for row in rows if row and row[0].isdecimal()) == ["1", "2"]


def test_with_jobdir_a_crawl_can_be_done_in_slices(cli, serve):
    site = serve(ROUTES)
    options = {"JOBDIR": "job", "CLOSESPIDER_PAGECOUNT": 18, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}
    cli.crawl(site.url, "-o", "out.jsonl", **options)
    assert len(site.targets) < len(ROUTES)
    assert "Continuing run 1" in cli.crawl(site.url, "-o", "out.jsonl", **options).stderr

    assert sorted(site.targets) == sorted(ROUTES)
    assert cli.edges(site, "out.jsonl") == cli.edges(site, "job/links.jsonl") == EDGES
    assert json.loads((cli.folder / "job/summary.json").read_text())["pages"] == len(ROUTES)
    assert not (cli.folder / "crawls").exists()


def test_a_run_without_a_start_page_leaves_the_last_results_as_they_were(cli, serve):
    site = serve(dict(ROUTES))
    cli.crawl(site.url, "-O", "out.json")
    files = [cli.folder / "out.json", cli.crawl_folder / "links.jsonl"]
    before = [file.read_bytes() for file in files]
    site.routes["/"] = page(status=500)
    cli.crawl(site.url, "-O", "out.json", RETRY_TIMES=0, status=1)
    assert [file.read_bytes() for file in files] == before


def test_a_folder_in_use_can_be_read_but_a_second_crawl_is_refused_and_touches_nothing(cli, serve):
    gate = Gate(ROUTES, 0)
    site = serve(gate)
    gate.wait(cli.start(*crawl_args(site.url)))
    (cli.folder / "out.jsonl").write_text("mine\n")
    names = set(cli.folder.rglob("*"))

    assert_plain_failure(cli.crawl(site.url, "-O", "out.jsonl", status=1), "in use", cli.crawl_folder.name)
    assert (cli.folder / "out.jsonl").read_text() == "mine\n"
    assert set(cli.folder.rglob("*")) == names
    assert site.targets == ["/"]
    assert cli.pages(site)["/"]["outcome"] == "pending"


@pytest.mark.parametrize("fault", ["damaged", "newer"])
def test_a_store_that_cannot_be_used_is_refused_by_name_and_never_overwritten(cli, site, fault):
    if fault == "newer":
        change_store(cli, "PRAGMA user_version = 9999")
    else:
        store = cli.crawl_folder / "crawl.sqlite"
        store.write_bytes(b"not a database at all" + store.read_bytes()[21:])
    before = contents(cli.crawl_folder)

    assert_plain_failure(cli.crawl(site.url, status=1), "crawl.sqlite", fault)
    assert contents(cli.crawl_folder) == before
    assert not site.log


def test_a_killed_run_leaves_no_summary_of_an_earlier_one(cli, serve):
    site = serve(gate := Gate(flat_site(30)[0], allowed=1000))
    cli.crawl(site.url)
    gate.reopen(10)
    gate.wait(process := cli.start(*crawl_args(site.url)))
    wait_until(lambda: not (cli.crawl_folder / "summary.json").exists())
    process.kill()
