"""What a run has learnt of the build folder that it read, for the audit to tell."""

import msgspec

from webcrawl.store.database import Database
from webcrawl.store.notes import Notes


class FileLine(msgspec.Struct, frozen=True, array_like=True):
    file: str  # absolute
    line: int


class RuleTarget(msgspec.Struct, array_like=True):
    """Where a redirect rule leads, whichever path it is for."""

    place: FileLine
    source: str
    href: str
    url: str


class Build(msgspec.Struct):
    folder: str
    address: str  # the URL of the folder itself
    host: str  # that it was served as
    sign: str | None  # the file that told of that host
    targets: list[RuleTarget]
    unfollowed: list[tuple[FileLine, str]]  # rules, each with the reason
    templates: list[str] = []  # files that were spared, within the folder

    def note(self, notes: Notes) -> None:
        notes.put("build", "", msgspec.msgpack.encode(self))


def read_build(db: Database, run: int) -> Build | None:
    noted = Notes(db, run).get("build", "")
    return msgspec.msgpack.decode(noted[0], type=Build) if noted else None
