"""The store as one process of one run sees it."""

from webcrawl.store.captures import Captures
from webcrawl.store.database import Database
from webcrawl.store.fingerprints import Fingerprints
from webcrawl.store.notes import Notes
from webcrawl.store.results import ResultTables
from webcrawl.store.runs import Run


class RunStore:
    def __init__(self, db: Database, run: Run, *, is_resumed: bool, worker: str | None) -> None:
        self.db = db
        self.run = run
        self.is_resumed = is_resumed
        self.has_past = is_resumed or db.shared  # whether another process may have left notes
        self.notes = Notes(db, run.id)
        self.captures = Captures(db)
        self.results = ResultTables(db, run.id, worker)
        self.versions = self.results.versions
        self.fingerprints = Fingerprints(db, run.id)
