"""One feed of Scrapy's FEEDS setting, on Scrapy's own storages and exporters, made safe against crashes."""

import asyncio
import codecs
import logging
import re
from collections.abc import Callable, Coroutine, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.exporters import CsvItemExporter, JsonLinesItemExporter
from scrapy.extensions.feedexport import (
    FeedSlot,
    FileFeedStorage,
    ItemFilter,
    StdoutFeedStorage,
    apply_uri_params,
)
from scrapy.extensions.postprocessing import PostProcessingManager
from scrapy.utils.conf import feed_complete_default_values_from_settings
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.misc import build_from_crawler, load_object
from twisted.python.failure import Failure

from webcrawl.errors import OutputError, UsageError
from webcrawl.output.appending import columns_under, header_of, without_byte_order_mark
from webcrawl.output.sinks import writing_stdout
from webcrawl.output.staging import Journal, StagedFile

logger = logging.getLogger(__name__)

_DOCUMENTS = ("json", "xml", "xlsx", "parquet")  # one value to a file, so nothing can be appended
_STREAMS = ("/dev/std", "/dev/fd/", "/proc/")  # which may stand for a regular file
_LINES = ("jsonl", "jsonlines", "jl", "csv", "txt")


@dataclass
class FeedContext:
    """What the feeds of one crawl share."""

    crawler: Crawler
    folder: Path
    journal: Journal
    started: float  # when the run began; a resumed run writes to the same names
    is_resumed: bool
    on_closed_stdout: Callable[[], None]
    taken: set[Path] = field(default_factory=set)  # the files that are being written


class Feed:
    def __init__(self, context: FeedContext, template: str, options: dict[str, Any]) -> None:
        """The storage is made at once, so that a feed that cannot be written stops the crawl before it begins."""
        self._context, self._template = context, template
        self._crawler = context.crawler
        self.options = feed_complete_default_values_from_settings(options, self._crawler.settings, template)
        self._filter = load_object(options.get("item_filter", ItemFilter))(options)
        self._processor = options.get("item_processor") and load_object(options["item_processor"])
        self._encoding = codecs.lookup(self.options["encoding"] or "utf-8").name
        self._exporter = self._component("FEED_EXPORTERS", self.options["format"], "format")
        if self.options["batch_item_count"] and not re.search(r"%\(batch_(?:time|id)\)", template):
            raise UsageError("a feed with batches needs %(batch_id)d or %(batch_time)s in its name.")
        self._key = template.rpartition("@")[2] if "://" in template else str(Path(template).absolute())
        self._files: list[StagedFile] = []
        self._stored: dict[StagedFile, FeedSlot] = {}  # those of them that are whole, and not yet in place
        self._storing: list[asyncio.Task[Any]] = []  # full batches
        self._header: list[str] = []  # of the CSV file that is being added to
        self._has_left_out = False
        self.mark: int | None = None  # if it is appended to: the last page that an earlier process has added
        # Batches that an earlier process added stay as they are, and this one numbers on.
        self.slot = self._new_slot(1 + (context.journal.mark(f"{self._key} batches") or 0))

    def open(self) -> None:
        if self.slot.store_empty and isinstance(self.slot.storage, StagedFile | FileFeedStorage):
            with self._writing():
                _at_once(self.slot.start_exporting())

    def start_over(self) -> bool:
        """Forget what it was given, if all of that is still staged. Return whether it is."""
        staged = self.slot.storage
        if not isinstance(staged, StagedFile) or self.options["batch_item_count"]:
            return False
        self._context.taken.discard(staged.target)
        self._files.pop().discard()
        self.slot = self._new_slot(self.slot.batch_id)
        self.open()
        return True

    @property
    def name(self) -> str:
        """The feed's address, without any password."""
        return re.sub(r"//[^/]*@", "//", self.slot.uri)

    @cached_property
    def takes_json_lines(self) -> bool:
        """Whether nothing about the feed would change the rows that links.jsonl gets."""
        options = self.options
        return (
            self._exporter is JsonLinesItemExporter
            and options["encoding"] == "utf-8"
            and not (options["fields"] or options["batch_item_count"] or options["item_export_kwargs"])
            and type(self._filter) is ItemFilter
            and not (self._filter.item_classes or self._processor)
        )

    @property
    def would_replace(self) -> bool:
        storage = self.slot.storage
        if isinstance(storage, StagedFile):
            return not storage.appends and storage.target.exists()
        # A remote file cannot be looked at, and may hold a whole run.
        return not isinstance(storage, FileFeedStorage | StdoutFeedStorage)

    def write_json_lines(self, lines: bytes, count: int) -> None:
        with self._writing():
            _at_once(self.slot.start_exporting())
            assert self.slot.file
            self.slot.file.write(lines)
        self.slot.itemcount += count

    def write(self, item: Any) -> None:
        if not self._filter.accepts(item):
            return
        try:
            rows = list(self._processor(item)) if self._processor else [item]
        except Exception as error:  # the processor is the user's
            self._leave_out(item, error)
            return
        for row in rows:
            self._export(row)

    def _export(self, item: Any) -> None:
        slot = self.slot
        with self._writing():
            _at_once(slot.start_exporting())
            assert slot.exporter
            if self._header and not slot.exporter.fields_to_export:
                slot.exporter.fields_to_export = columns_under(self._header, item)
            try:
                _at_once(slot.exporter.export_item(item))
            except (TypeError, ValueError, AttributeError) as error:
                self._leave_out(item, error)
                return
        slot.itemcount += 1
        if slot.itemcount == self.options["batch_item_count"]:
            self._storing.append(asyncio.create_task(self._store(slot)))
            self.slot = self._new_slot(slot.batch_id + 1)

    def flush(self) -> None:
        """A finished batch goes out at once: a resumed run would write the same again."""
        with self._writing():
            if self.slot.file and not isinstance(self.slot.storage, StagedFile):
                self.slot.file.flush()
            for task in [task for task in self._storing if task.done()]:
                self._storing.remove(task)
                task.result()
            for file in [file for file in self._stored if not file.appends]:
                self._put_in_place(file)

    async def store(self) -> None:
        await asyncio.gather(*self._storing, self._store(self.slot))

    def take_appends(self, settled: int) -> tuple[dict[str, int], list[tuple[StagedFile, bool]]]:
        """Return its marks for the journal, and each file to append with whether it consists of lines."""
        marks = {self._key: settled} if _appends(self.options) else {}
        if self.mark is not None and self.options["batch_item_count"]:
            marks[f"{self._key} batches"] = self.slot.batch_id - (not self.slot.itemcount)
        # A torn line is mended with one byte, which is no line break in UTF-16.
        has_lines = self.options["format"] in _LINES and not self._encoding.startswith(("utf-16", "utf-32"))
        has_lines &= "postprocessing" not in self.options
        appended = [file for file in self._stored if file.appends]
        self._files = [file for file in self._files if file not in appended]  # the journal has them now
        return marks, [(file, has_lines) for file in appended]

    def publish(self) -> None:
        """Call it when the journal has made the appends."""
        with self._writing():
            for file in list(self._stored):
                self._put_in_place(file)

    def _put_in_place(self, file: StagedFile) -> None:
        slot = self._stored.pop(file)
        if not file.appends:
            if self.options["mode"] != "overwrite":  # a resumed run may replace only what is its own
                self._context.journal.commit({f"{self._key} written": max(slot.batch_id, self._written)}, [])
            file.replace_target()
            self._files.remove(file)
        self._storing.append(asyncio.create_task(self._announce(slot)))

    @property
    def _written(self) -> int:
        """The last batch that this run has put in place."""
        return self._context.journal.mark(f"{self._key} written") or 0

    async def _announce(self, slot: FeedSlot) -> None:
        await self._crawler.signals.send_catch_log_async(signals.feed_slot_closed, slot=slot)

    async def discard(self) -> None:
        """Remove what is staged and was not published."""
        await asyncio.gather(*self._storing, return_exceptions=True)
        self.remove_staged()

    def remove_staged(self) -> None:
        for file in self._files:
            file.discard()

    async def _store(self, slot: FeedSlot) -> None:
        if not (slot.itemcount or (slot.store_empty and slot.batch_id == 1)):
            return
        with self._writing():
            _at_once(slot.start_exporting())
            _at_once(slot.finish_exporting())
            file: Any = slot.file
            if isinstance(file, PostProcessingManager):
                file.close()
                file = file.file
            file.flush()
        kind = "FileFeedStorage" if isinstance(slot.storage, StagedFile) else type(slot.storage).__name__
        try:
            with self._writing():
                await ensure_awaitable(slot.storage.store(file))
        except Exception as error:  # each remote storage has errors of its own
            self._crawler.stats.inc_value(f"feedexport/failed_count/{kind}")
            raise (
                error if isinstance(error, OutputError) else OutputError(self.name, OSError(error))
            ) from None
        self._crawler.stats.inc_value(f"feedexport/success_count/{kind}")
        if isinstance(slot.storage, StagedFile):
            self._stored[slot.storage] = slot
        else:
            await self._announce(slot)

    def _leave_out(self, item: Any, error: Exception) -> None:
        """Such as bytes in JSON. To stop would not help: a resumed run would stop at the same item."""
        if not self._has_left_out:
            self._has_left_out = True
            logger.error("%s lacks each item that it cannot hold. The first gave %r.", self.name, error)
        failure = Failure(error)  # type: ignore[no-untyped-call]
        self._crawler.signals.send_catch_log(
            signals.item_error, item=item, response=None, spider=self._crawler.spider, failure=failure
        )

    def _component(self, setting: str, name: str, what: str) -> Any:
        known = {name: path for name, path in self._crawler.settings.getwithbase(setting).items() if path}
        if name not in known:
            raise UsageError(
                f"a feed has the unknown {what} {name}. Choose one of {', '.join(filter(None, known))}."
            )
        return load_object(known[name])

    def _new_slot(self, batch: int) -> FeedSlot:
        crawler, options, uri = self._crawler, self.options, self._uri(batch)
        if self._context.is_resumed and uri.startswith("ftp") and _appends(options):
            # A batch may have been sent before a crash, so it is replaced. One file has had what the journal says.
            options = options | {"mode": "overwrite" if options["batch_item_count"] else "append"}
            if _appends(options):
                self.mark = self._context.journal.mark(self._key) or 0
        scheme = "file" if Path(uri).drive else urlparse(uri).scheme
        try:
            kind = self._component("FEED_STORAGES", scheme, "scheme")
            storage = build_from_crawler(kind, crawler, uri, feed_options=options)
        except (NotConfigured, ValueError) as error:  # such as a mode that the storage lacks
            raise UsageError(
                f"a feed cannot be stored: {str(error).rstrip('.')}. Mend it, or leave it out."
            ) from None
        if type(storage) is FileFeedStorage and _is_regular(target := Path(storage.path)):
            storage, options = self._staged(target, batch)
        assert crawler.spider
        return FeedSlot(
            storage=storage,
            uri=uri,
            format=options["format"],
            store_empty=options["store_empty"],
            batch_id=batch,
            uri_template=self._template,
            filter=self._filter,
            feed_options=options,
            spider=crawler.spider,
            exporters={options["format"]: self._exporter},
            settings=crawler.settings,
            crawler=crawler,
        )

    def _staged(self, target: Path, batch: int) -> tuple[StagedFile, dict[str, Any]]:
        """Return the storage for a local file, and the options with which it is written."""
        context, options = self._context, self.options
        if target.resolve() in context.taken:
            raise UsageError(f"{target} would be written twice. Give the feed another name.")
        context.taken.add(target.resolve())
        mark = context.journal.mark(self._key)
        is_adding, is_own = _appends(options), batch <= self._written
        if options["mode"] == "create" and target.exists() and not is_own:
            raise UsageError(f"{target} exists, and its feed's mode is create. Remove it, or use -O.")
        has_rows = target.exists() and target.stat().st_size > 0
        if is_adding and options["format"] in _DOCUMENTS:
            if has_rows and not is_own:
                raise UsageError(
                    f"adding to {target} would corrupt it. Use -O or the mode overwrite, or a .jsonl file."
                )
            is_adding = False
        if is_adding and self.mark is None:  # if the user has deleted the file, it gets the whole run again
            self.mark = (mark or 0) if has_rows or batch > 1 else 0
        self._header = []
        if is_adding and has_rows:
            if options["encoding"]:
                options = options | {"encoding": without_byte_order_mark(options["encoding"])}
            arguments = options["item_export_kwargs"]
            if issubclass(self._exporter, CsvItemExporter) and arguments.get("include_headers_line", True):
                options = options | {"item_export_kwargs": arguments | {"include_headers_line": False}}
                self._header = header_of(target, self._encoding, arguments.get("delimiter", ","))
        self._files.append(file := StagedFile(target.resolve(), context.folder, appends=is_adding))
        return file, options

    def _uri(self, batch: int) -> str:
        spider, started = self._crawler.spider, datetime.fromtimestamp(self._context.started, UTC)
        params = {name: getattr(spider, name) for name in dir(spider)}
        params["batch_id"] = batch
        params["time"] = _in_name(started.replace(microsecond=0))
        params["batch_time"] = _in_name(started + timedelta(microseconds=batch))
        if function := self.options["uri_params"]:
            params = load_object(function)(params, spider) or params
        try:
            return apply_uri_params(self._template, params)
        except KeyError as error:
            raise UsageError(f"a feed's name has an unknown %({error.args[0]})s. Try %(time)s.") from None

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            if isinstance(self.slot.storage, StdoutFeedStorage):
                with writing_stdout(self._context.on_closed_stdout):
                    yield
            else:
                yield
        except OSError as error:
            raise OutputError(self.name, error) from None


def _appends(options: dict[str, Any]) -> bool:
    return options["mode"] in (None, "append")


def _at_once(step: object) -> None:
    """Finish a step of a storage or an exporter. Rows are written within a commit, which cannot wait."""
    if isinstance(step, Coroutine):
        with closing(step), suppress(StopIteration):
            step.send(None)
            raise UsageError("a feed's exporter, and the `open` of its storage, must not await anything.")


def _in_name(moment: datetime) -> str:
    return moment.isoformat().replace(":", "-")


def _is_regular(path: Path) -> bool:
    return (path.is_file() or not path.exists()) and not str(path).startswith(_STREAMS)
