"""Which worker of a shared crawl has which host. Call the methods that write inside `Database.writing`."""

from collections.abc import Iterable

from webcrawl.store.database import Database


class Leases:
    def __init__(self, db: Database, run: int, name: str, timeout: float) -> None:
        """After `timeout` seconds of silence, a worker's hosts are free."""
        self._timeout = timeout
        self._db = db
        self._run = run
        self.name = name

    def join(self) -> None:
        self._db.query("INSERT INTO workers VALUES (?, ?, ?)", self._run, self.name, self._db.now())

    def try_down_hosts_again(self) -> None:
        self._db.query("UPDATE hosts SET down = 0 WHERE run = ? AND down = 1", self._run)

    def renew(self) -> bool:
        """False if the others have given this worker up, so that nothing it holds may be written."""
        row = "WHERE run = ? AND name = ?"
        self._db.query(f"UPDATE workers SET seen = ? {row}", self._db.now(), self._run, self.name)
        return bool(self._db.query(f"SELECT 1 FROM workers {row}", self._run, self.name))

    def workers(self) -> list[str]:
        """Those that are alive. The others are struck off, which frees their hosts."""
        self._db.query(
            "DELETE FROM workers WHERE run = ? AND seen < ?", self._run, self._db.now() - self._timeout
        )
        return [name for (name,) in self._db.query("SELECT name FROM workers WHERE run = ?", self._run)]

    def holders(self, hosts: list[str]) -> dict[str, str]:
        sql = "SELECT host, worker FROM hosts WHERE run = ? AND host IN LIST"
        return dict(self._db.query(sql, self._run, hosts))

    def down(self) -> set[str]:
        rows = self._db.query("SELECT host FROM hosts WHERE run = ? AND down = 1", self._run)
        return {host for (host,) in rows}

    def take(self, hosts: Iterable[str]) -> None:
        self._db.many(
            "INSERT INTO hosts VALUES (?, ?, ?, 0) ON CONFLICT (run, host) DO UPDATE SET worker = excluded.worker",
            [(self._run, host, self.name) for host in hosts],
        )

    def release(self, hosts: Iterable[str], *, down: bool = False) -> None:
        self._db.many(
            "UPDATE hosts SET worker = NULL, down = ? WHERE run = ? AND host = ? AND worker = ?",
            [(int(down), self._run, host, self.name) for host in hosts],
        )

    def leave(self) -> None:
        self._db.query("DELETE FROM workers WHERE run = ? AND name = ?", self._run, self.name)
