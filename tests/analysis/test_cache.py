"""The loaded tables are a cache, and never the truth."""

import shutil

from tests.support.cli import crawl_args
from tests.support.gate import Gate
from tests.support.site import page

ROUTES = {"/": page(*(f"/{n}" for n in range(20)))} | {f"/{n}": page(text=f"Page {n}") for n in range(20)}


def fetched(cli, *args):
    return int(cli("sql", "SELECT count(status) FROM pages", "-O", "-:txt", *args).stdout)


def loaded_runs(cli):
    return sorted(path.name.partition("-")[0] for path in cli.crawl_folder.glob("tables/*"))


def test_it_is_renewed_when_the_run_has_moved_on_and_when_it_is_deleted_or_damaged(cli, serve):
    site = serve(gate := Gate(ROUTES, 5))
    gate.wait(process := cli.start(*crawl_args(site.url)))
    assert fetched(cli) < len(ROUTES)
    gate.reopen()
    cli.finish(process)
    assert fetched(cli) == len(ROUTES)
    (path,) = cli.crawl_folder.glob("tables/*")
    made = path.stat().st_mtime_ns
    assert (fetched(cli), path.stat().st_mtime_ns) == (len(ROUTES), made)
    path.write_bytes(path.read_bytes()[:5000])
    assert fetched(cli) == len(ROUTES)
    shutil.rmtree(path.parent)
    assert fetched(cli) == len(ROUTES)


def test_it_holds_four_runs_and_is_dropped_with_its_run(cli, serve):
    site = serve({"/": page()})
    for _ in range(5):
        cli.crawl(site.url)
        fetched(cli)
    assert loaded_runs(cli) == ["run2", "run3", "run4", "run5"]
    cli("runs", "--keep", 1)
    assert loaded_runs(cli) == ["run5"]


def test_several_commands_may_load_a_run_at_once(cli, serve):
    cli.crawl(serve(ROUTES).url)
    processes = [cli.start("search", "page 7") for _ in range(3)]
    assert [cli.finish(process).stdout.split()[-2:] for process in processes] == [["Page", "7"]] * 3


def test_it_goes_to_a_private_folder_in_tmpdir_if_it_cannot_be_with_the_crawl(cli, serve, tmp_path):
    cli.crawl(serve(ROUTES).url)
    (cli.crawl_folder / "tables").symlink_to("/proc/none")  # even root cannot write there
    (scratch := tmp_path / "scratch").mkdir()
    cli.env["TMPDIR"] = str(scratch)
    assert fetched(cli) == len(ROUTES)
    (folder,) = scratch.iterdir()
    assert (folder.stat().st_mode & 0o777, len(list(folder.iterdir()))) == (0o700, 1)
