"""The files of a build. Paths are looked up in listings and never joined to the folder, so no URL leads outside."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

INDEXES = ("index.html", "index.htm")

File = os.DirEntry[str]


class BuildFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._root = str(folder)  # pathlib would cost a tenth of the crawl
        self._list = cache(_list_folder)
        self._folder_at = lru_cache(maxsize=4096)(self._find_folder)

    def file(self, path: str) -> File | None:
        """Return the file at exactly this path, or the symbolic link by which the path leaves the build."""
        parents, _, name = path.rpartition("/")
        if not isinstance(folder := self._folder_at(parents), str):
            return folder
        entry = self._list(folder).get(name)
        return entry if entry and (entry.is_file() or self.leads_out(entry)) else None

    def index(self, folder: str) -> File | None:
        return self.file(f"{folder}/{INDEXES[0]}") or self.file(f"{folder}/{INDEXES[1]}")

    def page(self, path: str) -> File | None:
        """Return the file that any host might show for this path."""
        bare = path.removesuffix("/")
        return self.file(path) or self.index(bare) or self.file(f"{bare}.html")

    def walk(self) -> Iterator[tuple[str, File]]:
        """Yield each file with its path, but for hidden files and symbolic links."""
        folders = [(self._root, "")]
        for folder, path in folders:
            for name, entry in self._list(folder).items():
                if name.startswith(".") or entry.is_symlink():
                    continue
                if entry.is_dir():
                    folders.append((entry.path, f"{path}{name}/"))
                else:
                    yield path + name, entry

    def path_of(self, file: File) -> str:
        """Return it as text, though the file's name be no UTF-8."""
        return (
            os.fsencode(file.path[len(self._root) :])
            .decode(errors="replace")
            .replace(os.sep, "/")
            .lstrip("/")
        )

    def leads_out(self, entry: File) -> bool:
        return entry.is_symlink() and not Path(os.path.realpath(entry)).is_relative_to(self._folder)

    def _find_folder(self, path: str) -> File | str | None:
        folder = self._root
        for name in filter(None, path.split("/")):
            entry = self._list(folder).get(name)
            if entry and self.leads_out(entry):
                return entry
            if entry is None or not entry.is_dir():
                return None
            folder = entry.path
        return folder


def _list_folder(folder: str) -> dict[str, File]:
    """Names match exactly, as on the host, though this disk may ignore case."""
    listing = {}
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):  # a symbolic link that cannot be followed, as in a loop, is no file
                entry.is_dir()
                listing[entry.name] = entry
    return listing
