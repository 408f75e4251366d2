"""A throw-away PostgreSQL cluster on loopback, from Debian's binaries."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from tests.support.cli import wait_until
from tests.support.ports import free_port

USER = "webcrawl"


def binaries():
    """The folder of the newest installed server, or None."""
    found = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    return max((path.parent for path in found), key=lambda path: float(path.parent.name), default=None)


class Cluster:
    def __init__(self, folder, *, durable):
        self.port = free_port()
        self.password = secrets.token_hex(8)
        self.process = None
        self._folder = folder
        self._durable = durable
        self._numbers = count(1)
        self._owner = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            account = pwd.getpwnam("postgres")
            self._owner = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
            os.chown(folder, account.pw_uid, account.pw_gid)
        (folder / "password").write_text(self.password)
        (folder / "password").chmod(0o644)
        self._run(
            *("initdb", "--pgdata=data", f"--username={USER}", "--pwfile=password", "--auth=scram-sha-256"),
            *("--encoding=UTF8", "--no-locale", "--no-sync"),
        ).check_returncode()

    def url(self, database="postgres"):
        return f"postgresql://{USER}:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """The URL of an empty database."""
        name = f"crawl_{next(self._numbers)}"
        self._run("psql", "--no-psqlrc", self.url(), "-c", f"CREATE DATABASE {name}").check_returncode()
        return self.url(name)

    def start(self):
        settings = ["listen_addresses=127.0.0.1", f"port={self.port}", "unix_socket_directories="]
        settings += [] if self._durable else ["fsync=off"]
        log = self._folder / "log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                [binaries() / "postgres", "-D", "data", *(f"--{setting}" for setting in settings)],
                cwd=self._folder,
                stdout=output,
                stderr=output,
                **self._owner,
            )

        def is_ready():
            assert self.process.poll() is None, log.read_text()
            return self._run("pg_isready", "--dbname", self.url()).returncode == 0

        wait_until(is_ready)

    def stop(self):
        """Drops every connection. `start` brings the same data back on the same port."""
        if self.process:
            self.process.send_signal(signal.SIGINT)
            self.process.wait(60)
            self.process = None

    def _run(self, program, *args):
        return subprocess.run(
            [binaries() / program, *args], cwd=self._folder, stdout=subprocess.DEVNULL, **self._owner
        )


@contextmanager
def postgres(*, durable=False):
    """Yields a running Cluster. `durable` keeps fsync on, as a real server has it."""
    if not binaries():
        raise FileNotFoundError("no PostgreSQL server: install Debian's postgresql")
    # Not under pytest's folder, which the postgres user cannot enter.
    folder = Path(tempfile.mkdtemp(prefix="webcrawl-postgres-"))
    try:
        cluster = Cluster(folder, durable=durable)
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop()
    finally:
        shutil.rmtree(folder)
