"""Flags, the overview and webcrawl.toml."""

import subprocess
import sys

import pytest

from tests.analysis.folders import write
from tests.support.crawled import assert_plain_failure
from tests.support.site import page
from webcrawl import __version__
from webcrawl.commands.config import read_config
from webcrawl.errors import UsageError
from webcrawl.options import DECLARED, read_options


def webcrawl(cli, *args, status=0):
    command = [sys.executable, "-m", "webcrawl", *args]
    done = subprocess.run(command, cwd=cli.folder, env=cli.env, capture_output=True, text=True, timeout=60)
    assert done.returncode == status, done.stderr
    return done


def test_help_and_version_speak_of_webcrawl(cli):
    overview = webcrawl(cli, "--help").stdout
    assert "webcrawl audit https://" in overview
    assert "genspider" not in overview
    assert webcrawl(cli, "--version").stdout == f"webcrawl {__version__}\n"
    flags = webcrawl(cli, "audit", "-h").stdout
    assert [name for name in DECLARED if f"--{name.replace('_', '-')}" not in flags] == []


def test_flags_stand_on_either_side_of_the_url_and_win_over_the_file(cli, serve):
    site = serve({"/": page("/a", "/b", "/c", text='<img src="/i">'), "/a": page("/deep")})
    (cli.folder / "webcrawl.toml").write_text('deny = ["/b", "/c"]\nassets = true\nDEPTH_LIMIT = 5\n')
    done = webcrawl(cli, "--depth", "1", site.url, "--no-assets")
    assert site.targets == ["/", "/a"]
    assert "webcrawl.toml" in done.stderr


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["public"], "type: webcrawl audit public"),
        (["./public"], "type: webcrawl audit ./public"),
        (["nonsense"], "neither a command nor a URL"),
        (["localhost:1", "--assets", "yes"], "leave out the yes"),
        (["audit", "localhost:1", "--assets", "no"], "leave out the no"),
        (["localhost:1", "--timeout", "3"], "-s DOWNLOAD_TIMEOUT"),
        (["localhost:1", "--recheck", "7d"], "without --external"),
        (["audit", "--depth", "1"], "those options are for a crawl"),
        (["audit", "public", "--moves", "m.csv", "--checks", "all"], "only the moves"),
    ],
)
def test_a_slip_is_answered_in_the_words_that_were_typed(cli, args, words):
    write(cli, {"index.html": ""})
    assert words in webcrawl(cli, *args, status=2).stderr


def test_runs_names_the_flag_that_ended_a_run(cli, serve):
    webcrawl(cli, serve({"/": page("/a")}).url, "--max-pages", "1", "--sitemap", "no")
    assert "--max-pages 1 was reached" in webcrawl(cli, "runs").stdout


def test_the_audit_table_chooses_what_fails(cli):
    (cli.folder / "index.html").write_text(page("/gone").body)
    (cli.folder / "ci.toml").write_text('source = "."\n[audit]\nignore = ["gone"]\nfail_on = "missing_h1"\n')
    assert "Found 1 missing heading; 1 ignored." in cli("audit", "--config", "ci.toml", status=4).stdout


@pytest.mark.parametrize("typed", [("--exclude", "x"), ("-a", "exclude=x")])
def test_exclude_suggests_deny(cli, typed):
    assert_plain_failure(webcrawl(cli, "localhost", *typed, status=2), "deny")


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("audit . -o a.md", "Did you mean -O?"),
        ("audit . --checks al", "Did you mean all?"),
        ("--depth 1 audit site", "webcrawl audit ..."),
    ],
)
def test_a_slip_gets_the_right_advice(cli, typed, advice):
    assert advice in webcrawl(cli, *typed.split(), status=2).stderr


def test_a_failed_crawl_is_the_audits_status(cli, serve):
    assert cli("audit", serve({}).url, status=1).stdout == ""


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('scoep = "host"', "scoep.*scope"),
        ('max-pages = "many"', "max_pages"),
        ('scope = ["host"]', "scope"),
        ('DEPTH_LIMIT = "deep"', "DEPTH_LIMIT"),
        ("DEPTH_LIMT = 2", "DEPTH_LIMT"),
        ("[audit]\nfail = []", "fail"),
        ("scope = domain", "line 1"),
        ('password = "sesame"', "WEBCRAWL_PASSWORD"),
        ('store = "postgresql://ann:sesame@db/x"', "store holds a password"),
        ('start_url = "ann:sesame@example.test"', "start_url holds a password"),
        ('[request_headers]\nAuthorization = "sesame"', "request_headers holds a password"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, words):
    (path := tmp_path / "webcrawl.toml").write_text(text)
    with pytest.raises(UsageError, match=f"webcrawl.toml.*{words}") as refusal:
        read_config(str(path))
    assert "sesame" not in str(refusal.value)


def test_a_file_as_windows_saves_it_is_read_and_its_paths_are_its_own(tmp_path):
    (tmp_path / "old.txt").touch()
    (path := tmp_path / "ci.toml").write_text('start-file = "old.txt"\r\ndepth = 2\r\n', encoding="utf-16")
    config = read_config(str(path))
    assert (config.options, config.settings) == (
        {"start_file": str(tmp_path / "old.txt")},
        {"DEPTH_LIMIT": 2},
    )


def test_a_list_of_old_urls_that_are_all_dead_gives_a_row_for_each(cli, serve):
    site = serve({})
    (cli.folder / "old.txt").write_text(f"{site.url}a\n{site.url}b\n")
    cli("audit", "--start-file", "old.txt", "--sitemap", "no", "-O", "audit.jsonl", status=1)
    assert [row["url"] for row in cli.rows("audit.jsonl")] == [f"{site.url}a", f"{site.url}b"]


def test_a_list_of_patterns_may_be_empty_and_each_may_have_its_own_flags(tmp_path):
    (path := tmp_path / "webcrawl.toml").write_text('allow = []\ndeny = ["(?i)tag", "Print"]')
    options = read_options(read_config(str(path)).options)
    assert options.allow is None
    assert [bool(options.deny.search(url)) for url in ("/TAG", "/Print", "/print")] == [True, True, False]


def test_a_proxys_password_is_refused_in_the_file(tmp_path):
    (path := tmp_path / "webcrawl.toml").write_text('HTTPS_PROXY = "http://me:sesame@proxy.test"')
    with pytest.raises(UsageError, match="holds a password"):
        read_config(str(path))
