"""Opens a crawl's store."""

from pathlib import Path
from typing import TYPE_CHECKING

from webcrawl.errors import UsageError, how_to_install
from webcrawl.store.database import Database
from webcrawl.store.folder import Folder
from webcrawl.store.sqlite import FILE_NAME, SQLite

if TYPE_CHECKING:
    from webcrawl.store.postgres import PostgreSQL


def connect_shared(url: str) -> "PostgreSQL":
    if not url.startswith(("postgresql://", "postgres://")):
        raise UsageError("store: type postgresql://USER@HOST/DATABASE, or leave it out for SQLite.")
    try:
        from webcrawl.store.postgres import PostgreSQL
    except ImportError:
        raise UsageError(
            f"a shared store needs the postgresql extra. {how_to_install('postgresql')}"
        ) from None
    return PostgreSQL(url)


def open_store(path: Path, url: str, name: str, feeds: list[str]) -> tuple[Folder, Database]:
    """Lock a crawl's folder and open its store for writing. With a `url`, that is the shared crawl `name`."""
    if not url:
        folder = Folder(path)
        return folder, SQLite(path / FILE_NAME, write=True)
    db = connect_shared(url)
    db.enter(name, write=True)
    return Folder.for_worker(path, feeds), db
