"""Where the loaded tables of a run are kept. Any of these files may be deleted at any time."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

from webcrawl import __version__
from webcrawl.store.runs import Run
from webcrawl.system import private_temporary_folder

_LAYOUT = 4  # raise it when a loaded table changes
_MOST_RUNS = 4
_ABANDONED = 24 * 3600  # seconds after which a half-built file is nobody's


class Cache:
    def __init__(self, crawl_folder: Path | None, run: Run) -> None:
        """A shared store has no folder."""
        self._own = crawl_folder and crawl_folder / "tables"
        self._run = f"run{run.id}-{_digest(run.started, run.options['start_urls'])}"
        self._name = f"{self._run}-{_digest(run.state, run.updated, run.tally, __version__, _LAYOUT)}"

    def path(self, part: str) -> Path:
        """Return where this part of the run is, or is to be put."""
        name = f"{self._name}.{part}.duckdb"
        if self._own:
            with suppress(OSError):
                self._own.mkdir(exist_ok=True)
            if os.access(self._own, os.W_OK) or os.access(self._own / name, os.R_OK):
                return self._own / name
        return private_temporary_folder() / name

    def make_room(self, folder: Path) -> None:
        """Remove the run's earlier states, and the runs that were loaded longest ago."""
        kept = {self._name}
        for path in sorted(folder.glob("run*.duckdb"), key=_age):
            name = path.name.partition(".")[0]
            if len(kept) < _MOST_RUNS and not name.startswith(self._run):
                kept.add(name)
            if name not in kept:
                _remove(path)
        for path in folder.glob("run*.part*"):
            if _age(path) > _ABANDONED:
                _remove(path)

    def drop(self) -> None:
        for folder in filter(None, (self._own, private_temporary_folder())):
            for path in folder.glob(f"{self._run}-*"):
                _remove(path)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]


def _age(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except OSError:  # another command has just removed it
        return 0


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
