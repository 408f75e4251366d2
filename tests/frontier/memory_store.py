"""A store in memory with a simulated clock. Shared, it arbitrates between workers as PostgreSQL does."""

import sqlite3
from dataclasses import dataclass, field

import msgspec

from webcrawl.store import schema
from webcrawl.store.entries import Entry
from webcrawl.store.leases import Survey
from webcrawl.store.queue import Queue
from webcrawl.store.sqlite import DIALECT, SQLite
from webcrawl.urls.hosts import host_of


@dataclass
class Board:
    joined: int = 0
    seen: dict = field(default_factory=dict)  # worker: when
    holders: dict = field(default_factory=dict)  # host: worker, or None
    down: set = field(default_factory=set)
    mail: list = field(default_factory=list)  # hosts with packed entries


class MemoryStore(SQLite):
    def __init__(self, clock, *, shared):
        self.name, self.shared, self.now = "memory", shared, clock
        self._connection = sqlite3.connect(":memory:", isolation_level=None)
        self._connection.executescript(";".join(schema.statements(**DIALECT)))
        self._boards = {}

    def leases(self, run, timeout):
        return MemoryLeases(self, self._boards.setdefault(run, Board()), run, timeout)


class MemoryLeases:
    """tests/shared/test_leases.py tests the real ones."""

    def __init__(self, db, board, run, timeout):
        self._db, self._board, self._run, self._timeout = db, board, run, timeout

    def live_workers(self):
        board = self._board
        board.seen = {name: at for name, at in board.seen.items() if at >= self._db.now() - self._timeout}
        return sorted(board.seen)

    def join(self):
        self._board.joined += 1
        self.name = f"worker-{self._board.joined}"
        self._board.seen[self.name] = self._db.now()

    def try_down_hosts_again(self):
        self._board.down.clear()

    def renew(self, *, alone):
        board = self._board
        if self.name not in board.seen:
            return None, []
        board.seen[self.name] = self._db.now()
        mine = [letter for letter in board.mail if alone or board.holders.get(letter[0]) == self.name]
        board.mail = [letter for letter in board.mail if letter not in mine]
        state = self._db.value("SELECT state FROM runs WHERE id = ?", self._run)
        return state, [msgspec.msgpack.decode(packed, type=Entry) for _, packed in mine]

    def post(self, entries):
        self._board.mail += [(host_of(entry.url), msgspec.msgpack.encode(entry)) for entry in entries]

    def survey(self, window):
        board = self._board
        waiting, with_mail = (
            Queue(self._db, self._run).hosts(window),
            sorted({host for host, _ in board.mail}),
        )
        return Survey(
            self.live_workers(),
            waiting=[host for host in waiting if host not in board.down],
            with_mail=[host for host in with_mail if host not in board.down],
            holders={host: board.holders[host] for host in waiting + with_mail if host in board.holders},
            down=board.down & {*waiting, *with_mail},
        )

    def take(self, hosts, gone):
        board = self._board
        taken = [
            host for host in hosts if board.holders.get(host) in (None, *gone) and host not in board.down
        ]
        board.holders |= dict.fromkeys(taken, self.name)
        return taken

    def release(self, hosts, *, down=False):
        for host in hosts:
            if self._board.holders.get(host) == self.name:
                self._board.holders[host] = None
                self._board.down.update([host] if down else [])

    def leave(self):
        self._board.seen.pop(self.name, None)
