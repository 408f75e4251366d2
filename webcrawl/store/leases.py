"""Which worker of a shared crawl has which host, and the mail between them. It is PostgreSQL's own SQL.

Only a host's holder writes that host's rows, so commits never wait for each other. What a worker discovers on
another host it posts as mail, in the same transaction, and the holder adds it to the frontier.
"""

import secrets
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import msgspec

from webcrawl.store.entries import Entry, Window
from webcrawl.store.queue import hosts_with_work
from webcrawl.store.runs import RunState
from webcrawl.urls.hosts import host_of

if TYPE_CHECKING:
    from webcrawl.store.postgres import PostgreSQL

NOW = "extract(epoch FROM clock_timestamp())"
_decode = msgspec.msgpack.Decoder(list[Entry]).decode


@dataclass
class Survey:
    """The run's hosts that have something to do, at one instant."""

    workers: list[str]  # that are alive
    waiting: list[str]  # hosts with URLs to fetch
    with_mail: list[str]
    holders: dict[str, str | None]  # of those that any worker has ever held
    down: set[str]


class Leases:
    def __init__(self, db: "PostgreSQL", run: int, timeout: float) -> None:
        self._db, self._run, self._timeout = db, run, timeout

    def live_workers(self) -> list[str]:
        """Strike off the silent ones, which frees their hosts. One in the middle of a commit is not silent."""
        db, run = self._db, self._run
        silent = f"SELECT name FROM workers WHERE run = ? AND seen < {NOW} - ? FOR UPDATE SKIP LOCKED"
        db.change(f"DELETE FROM workers WHERE run = ? AND name IN ({silent})", run, run, self._timeout)
        return [name for (name,) in db.query("SELECT name FROM workers WHERE run = ? ORDER BY name", run)]

    def join(self, name: str = "") -> None:
        """Join the run, by default under a new random name. Call it inside `Database.writing`."""
        self.name = name or secrets.token_hex(8)
        self._me = f"run = {self._run} AND name = '{self.name}'"
        self._renewal = f"UPDATE workers SET seen = {NOW} WHERE {self._me}"
        self._db.change(f"INSERT INTO workers VALUES (?, ?, {NOW})", self._run, self.name)
        self._db.keep_alive(self._renewal, self._timeout / 5)

    def try_down_hosts_again(self) -> None:
        self._db.change("UPDATE hosts SET down = 0 WHERE run = ? AND down = 1", self._run)

    def renew(self, *, alone: bool) -> tuple[RunState | None, list[Entry]]:
        """Begins a commit. Gives the run's state, or None if this worker was struck off, and the mail to deliver."""
        db, run = self._db, self._run
        renewed = db.later(f"{self._renewal} RETURNING (SELECT state FROM runs WHERE id = {run})")
        mine = f" AND (SELECT worker FROM hosts WHERE run = mail.run AND host = mail.host) = '{self.name}'"
        mail = db.query(
            f"DELETE FROM mail WHERE run = {run} AND EXISTS (SELECT FROM workers WHERE {self._me})"
            f"{'' if alone else mine} RETURNING entries"
        )
        return renewed()[0][0] if renewed() else None, [e for (packed,) in mail for e in _decode(packed)]

    def post(self, entries: Iterable[Entry]) -> None:
        by_host: defaultdict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            by_host[host_of(entry.url)].append(entry)
        rows = [(self._run, host, msgspec.msgpack.encode(its)) for host, its in by_host.items()]
        self._db.many("INSERT INTO mail VALUES (?, ?, ?)", rows)

    def survey(self, window: Window) -> Survey:
        """One statement reads the frontier and the mail: between two, work could move from one to the other unseen."""
        db, run = self._db, self._run
        waiting, values = hosts_with_work(run, window)
        hosts = db.later(
            f"SELECT w.host, w.is_mail, h.worker, h.down FROM (SELECT host, false AS is_mail FROM ({waiting}) pending"
            " UNION ALL SELECT DISTINCT host, true FROM mail WHERE run = ?) w"
            " LEFT JOIN hosts h ON h.run = ? AND h.host = w.host",
            *(*values, run, run),
        )
        workers = self.live_workers()  # read last, so that a holder it lacks is really gone
        return Survey(
            workers,
            waiting=[host for host, is_mail, _, down in hosts() if not (is_mail or down)],
            with_mail=[host for host, is_mail, _, down in hosts() if is_mail and not down],
            holders={host: worker for host, _, worker, down in hosts() if down is not None},
            down={host for host, _, _, down in hosts() if down},
        )

    def take(self, hosts: Collection[str], gone: Collection[str]) -> list[str]:
        """Returns those that no other worker took first. `gone` are workers that are known to be struck off."""
        if not hosts:
            return []
        db, run, wanted = self._db, self._run, sorted(hosts)  # one order for all, or two could deadlock
        new = db.later(
            "INSERT INTO hosts SELECT ?, unnest(?::text[]), ?, 0 ON CONFLICT DO NOTHING RETURNING host",
            *(run, wanted, self.name),
        )
        freed = db.query(
            "UPDATE hosts SET worker = ? WHERE run = ? AND host IN (SELECT host FROM hosts WHERE run = ?"
            " AND host IN LIST AND down = 0 AND (worker IS NULL OR worker IN LIST) FOR UPDATE SKIP LOCKED)"
            " RETURNING host",
            *(self.name, run, run, wanted, list(gone)),
        )
        return [host for (host,) in new() + freed]

    def release(self, hosts: Collection[str], *, down: bool = False) -> None:
        if hosts:
            sql = "UPDATE hosts SET worker = NULL, down = ? WHERE run = ? AND host IN LIST AND worker = ?"
            self._db.query(sql, int(down), self._run, list(hosts), self.name)

    def leave(self) -> None:
        self._db.change(f"DELETE FROM workers WHERE {self._me}")
