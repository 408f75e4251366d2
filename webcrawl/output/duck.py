"""A DuckDB database in memory, and how rows get into it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import duckdb
import msgspec
from msgspec import inspect

from webcrawl.errors import CrawlError
from webcrawl.system import usable_cores

Row = tuple[Any, ...]
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_PIECE = 12 << 20  # bytes of JSON that are loaded at a time
_MOST_THREADS = 4  # each needs memory of its own
_TYPES = {inspect.BoolType: "BOOLEAN", inspect.IntType: "BIGINT", inspect.FloatType: "DOUBLE"}
_encode_lines = msgspec.json.Encoder().encode_lines


class Duck:
    def __init__(self, megabytes: int | None = None) -> None:
        """What does not fit in `megabytes` goes to a temporary folder."""
        self._scratch = TemporaryDirectory(prefix="webcrawl-")
        self._numbers = count()
        self._threads = ThreadPoolExecutor(_MOST_THREADS)
        self._cursors: deque[duckdb.DuckDBPyConnection] = deque(maxlen=8)  # the latest
        config: dict[str, Any] = {
            "temp_directory": str(self.new_path()),
            "threads": min(usable_cores(), _MOST_THREADS),
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,  # or a query could name a Python variable as a table
        }
        self.connection = duckdb.connect(
            config=config | ({"memory_limit": f"{megabytes}MB"} if megabytes else {})
        )

    def new_path(self) -> Path:
        return Path(self._scratch.name, str(next(self._numbers)))

    def cursor(self) -> duckdb.DuckDBPyConnection:
        self._cursors.append(cursor := self.connection.cursor())
        return cursor

    def close(self) -> None:
        for cursor in self._cursors:  # after Ctrl-C a query may go on in DuckDB's own threads
            cursor.interrupt()
        self._threads.shutdown(cancel_futures=True)
        self.connection.close()
        self._scratch.cleanup()

    def one_ahead(self, work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
        """As `map`, but DuckDB works on one item in another thread while Python makes the next and uses the last."""
        running: Future[_Result] | None = None
        for item in items:
            done = [running.result()] if running else []
            running = self._threads.submit(work, item)
            yield from done
        if running:
            yield running.result()

    def pieces(
        self, row_type: type[msgspec.Struct], batches: Iterable[Sequence[msgspec.Struct]]
    ) -> Iterator[str]:
        """Yield queries that give the rows between them, at least one. Each works while the next is being made."""
        spools = deque([Spool(self, row_type)])
        for batch in batches:
            if spools[-1].size >= _PIECE:
                yield spools[-1].query()
                if len(spools) > 1:
                    spools.popleft().remove()
                spools.append(Spool(self, row_type))
            spools[-1].add(batch)
        yield spools[-1].query()


class Spool:
    """Rows in a file of JSON lines. DuckDB reads that far faster than Python objects, and as data only."""

    def __init__(self, duck: Duck, row_type: type[msgspec.Struct]) -> None:
        self._fields = msgspec.structs.fields(row_type)
        self._path = duck.new_path()
        self._file = self._path.open("wb", buffering=1 << 20)
        self._longest = 1 << 20
        self.size = 0

    def add(self, rows: Sequence[msgspec.Struct]) -> None:
        size = self._file.write(_encode_lines(rows))
        self.size += size
        self._longest = max(self._longest, size)

    def query(self) -> str:
        """No row can be added afterwards."""
        self._file.close()
        types = (f"{literal(f.encode_name)}: '{_sql_type(inspect.type_info(f.type))}'" for f in self._fields)
        return (
            f"SELECT {', '.join(map(_with_default, self._fields))} FROM read_json({literal(str(self._path))},"
            f" format = 'newline_delimited', maximum_object_size = {self._longest + 1},"
            f" columns = {{{', '.join(types)}}})"
        )

    def remove(self) -> None:
        self._path.unlink()


def _with_default(field: msgspec.structs.FieldInfo) -> str:
    """A struct may leave its defaults out of the JSON."""
    name = quoted(field.encode_name)
    return (
        f"coalesce({name}, {literal(field.default)}) AS {name}"
        if isinstance(field.default, str | bool)
        else name
    )


def _sql_type(kind: inspect.Type) -> str:
    if isinstance(kind, inspect.UnionType):
        return _sql_type(kind.types[0])
    if isinstance(kind, inspect.CollectionType):
        return f"{_sql_type(kind.item_type)}[]"
    if isinstance(kind, inspect.DictType):
        return "MAP(VARCHAR, VARCHAR)"
    return _TYPES.get(type(kind), "VARCHAR")


def literal(value: str | bool) -> str:
    """For our own words and paths. What a site wrote is given as a parameter."""
    return str(value) if isinstance(value, bool) else "'" + value.replace("'", "''") + "'"


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def batched(rows: Iterable[_Item], size: int = 200) -> Iterator[list[_Item]]:
    remaining = iter(rows)
    while batch := list(islice(remaining, size)):
        yield batch


def fetch(cursor: duckdb.DuckDBPyConnection) -> Iterator[Row]:
    while rows := cursor.fetchmany(500):
        yield from rows


@contextmanager
def plain_failures() -> Iterator[None]:
    """A full disk, too little memory and Ctrl-C are no bugs, and end without a traceback."""
    try:
        yield
    except (
        duckdb.IOException,
        duckdb.OutOfMemoryException,
        duckdb.FatalException,
        duckdb.TransactionException,
    ) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise CrawlError(f"{cause}. Check the free space in the crawl's folder and in TMPDIR.") from None
    except (RuntimeError, duckdb.InterruptException) as error:
        # DuckDB may raise a plain RuntimeError for Ctrl-C.
        if isinstance(error, duckdb.InterruptException) or "interrupted" in str(error):
            raise KeyboardInterrupt from None
        raise
