"""The folder in which a crawl keeps its state, and the lock on it."""

import hashlib
from itertools import count
from pathlib import Path

from webcrawl.errors import CrawlError, OutputError
from webcrawl.system import lock_folder

CRAWLS = Path("crawls")


class FolderInUseError(CrawlError):
    pass


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.is_new = not path.exists()
            path.mkdir(parents=True, exist_ok=True)
            unlock = lock_folder(path)
        except OSError as error:
            raise OutputError(path, error) from None
        if unlock is None:
            raise FolderInUseError(
                f"{path} is in use by another crawl. Wait for it, or choose another folder with -s JOBDIR=FOLDER."
            )
        self.release = unlock

    @classmethod
    def for_worker(cls, path: Path, feeds: list[str]) -> "Folder":
        """Workers that share a machine each take the first subfolder that is free and is for their feeds."""
        name = f"worker-{hashlib.sha256(repr(feeds).encode()).hexdigest()[:6]}" if feeds else "worker"
        for number in count(1):
            try:
                return cls(path / f"{name}-{number}")
            except FolderInUseError:
                continue
        raise AssertionError

    def write(self, name: str, data: bytes) -> None:
        """Replace a small file in one step."""
        staged = self.path / f".{name}.part"
        try:
            staged.write_bytes(data)
            staged.replace(self.path / name)
        except OSError as error:
            raise OutputError(self.path / name, error) from None
