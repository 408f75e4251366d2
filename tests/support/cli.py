"""Runs the real `scrapy` command in a folder of its own."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from tests.support.warm import WarmProcess
from webcrawl.store.versions import expanded

ROOT = Path(__file__).resolve().parents[2]


class Cli:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        inherited = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        inherited.pop("PYTHONDONTWRITEBYTECODE", None)
        self.env = inherited | {
            "PYTHONPATH": str(ROOT),
            "SCRAPY_SETTINGS_MODULE": "webcrawl.settings",
            "PYTHONWARNINGS": "error:::webcrawl",
        }
        self._usual = _read_at_start(self.env)
        self._processes = []

    def start(self, *args, env=None, cold=False, **popen):
        """For a process that the test stops or watches. Its output goes to files, so it never blocks.

        A `cold` one is a new interpreter. So is one with its own streams, limits, PYTHON variables or webcrawl.
        """
        number = len(self._processes)
        paths = [self.folder.parent / f"{self.folder.name}-{number}.{name}" for name in ("out", "err")]
        with paths[0].open("wb") as out, paths[1].open("wb") as err:
            args, env = list(map(str, args)), self.env | (env or {})
            if cold or popen or (self.folder / "webcrawl").exists() or _read_at_start(env) != self._usual:
                streams = {"stdout": out, "stderr": err, "stdin": subprocess.DEVNULL}
                process = subprocess.Popen(
                    [sys.executable, "-m", "scrapy", *args], cwd=self.folder, env=env, **streams | popen
                )
            else:
                process = WarmProcess(args, self.folder, env, paths)
        process.paths = paths
        self._processes.append(process)
        return process

    def finish(self, process, *, status=0, timeout=120):
        """`status` is the one expected, or None for any."""
        process.wait(timeout)
        out, err = (path.read_text(errors="replace") for path in process.paths)
        assert status is None or process.returncode == status, f"status {process.returncode}:\n{err}"
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def __call__(self, *args, status=0, timeout=120, env=None, traceback=False, **popen):
        done = self.finish(self.start(*args, env=env, **popen), status=status, timeout=timeout)
        assert traceback or "Traceback" not in done.stderr, done.stderr
        assert "DeprecationWarning" not in done.stderr, done.stderr
        return done

    def crawl(self, url, *args, status=0, timeout=120, env=None, traceback=False, **options):
        return self(
            *crawl_args(url, *args, **options), status=status, timeout=timeout, env=env, traceback=traceback
        )

    def export(self, what, *args):
        self("export", what, "export.jsonl", *args)
        return self.rows("export.jsonl")

    def pages(self, site=None, *args):
        """The rows of `export pages` by URL, or by path on `site`."""
        return {short(row["url"], site): row for row in self.export("pages", *args)}

    def outcomes(self, site):
        return {path: row["outcome"] for path, row in self.pages(site).items()}

    def edges(self, site=None, name=None):
        """Sorted pairs from a JSON lines feed, or from links.jsonl."""
        rows = self.rows(name or self.crawl_folder / "links.jsonl")
        return sorted((short(row["from"], site), short(row["to"], site)) for row in rows)

    def rows(self, name):
        return [json.loads(line) for line in (self.folder / name).read_bytes().splitlines()]

    @property
    def crawl_folder(self):
        (folder,) = (self.folder / "crawls").iterdir()
        return folder

    @property
    def summary(self):
        return json.loads((self.crawl_folder / "summary.json").read_text())

    def written(self):
        """The names and bytes of all that its commands wrote, with the store's pages uncompressed."""
        files = [path for path in self.folder.parent.rglob("*") if path.is_file()]
        parts = [bytes(path) + path.read_bytes() for path in files]
        for path in (path for path in files if path.name == "crawl.sqlite"):
            with closing(sqlite3.connect(path)) as store:
                rows = store.execute("SELECT facts, links, content FROM versions").fetchall()
            parts += [expanded(part) for row in rows for part in row if part]
        return b"".join(parts)

    def stop_all(self):
        for process in self._processes:
            process.kill()
            process.wait()


def _read_at_start(env):
    env = env | {"PYTHONPATH": env.get("PYTHONPATH", "").replace(f"{ROOT}/tests/support/stub_network:", "")}
    return {
        name: value for name, value in env.items() if name.startswith(("PYTHON", "SSL_", "LC_", "LANG", "TZ"))
    }


def crawl_args(url, *args, **options):
    """Upper-case keywords are settings, and the others are -a options."""
    pairs = ({"start_url": url} if url else {}) | options
    typed = [part for k, v in pairs.items() for part in ("-s" if k.isupper() else "-a", f"{k}={v}")]
    return ["crawl", "site", *typed, *args]


def short(url, site):
    return url.removeprefix(site.origin) if site and url.startswith(site.url) else url


def wait_until(condition, timeout=30):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
