"""Scrapy's feed exports, given a row for each edge and made safe against crashes."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import msgspec
from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.exporters import CsvItemExporter, JsonLinesItemExporter
from scrapy.extensions.feedexport import (
    FeedExporter,
    FeedSlot,
    FileFeedStorage,
    ItemFilter,
    StdoutFeedStorage,
    apply_uri_params,
)
from scrapy.utils.misc import load_object
from twisted.python.failure import Failure

from webcrawl.analysis.rows import Edge, Rows, page_row
from webcrawl.errors import CrawlError, OutputError, UsageError
from webcrawl.exporters.sinks import LINKS_FILE, writing_stdout
from webcrawl.exporters.staging import Journal, StagedFile
from webcrawl.items import Page
from webcrawl.run.crawl import Crawl

logger = logging.getLogger(__name__)

_DOCUMENTS = ("json", "xml")  # one value to a file, so nothing can be appended
_STREAMS = ("/dev/std", "/dev/fd/", "/proc/")  # which may stand for a regular file
_LINES = ("jsonl", "jsonlines", "jl", "csv", "txt")


class EdgeFeedExporter(FeedExporter):
    def __init__(self, crawler: Crawler) -> None:
        self._crawl = crawl = Crawl.of(crawler)
        if not crawler.settings.getdict("FEEDS"):
            raise NotConfigured
        self._journal = Journal(crawl.folder, f"{crawl.run.id} {crawl.run.started}")
        try:
            super().__init__(crawler)
        except NotConfigured:  # Scrapy has logged why, and would crawl on with no feed
            raise UsageError("a feed cannot be used, as said above. Mend it, or leave it out.") from None
        self._files: list[tuple[FeedSlot, StagedFile]] = []
        self._marks: dict[str, int] = {}  # feed: the last page that an earlier process appended to it
        self._has_failed = False
        self._refusing: set[str] = set()  # feeds whose format could not hold an item
        self._check_fields()
        self._open_feeds()
        crawl.sinks.append(self)
        crawl.write_unstored = lambda item: self._export(item, self.slots)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """Rows come from the commits, and not from Scrapy's signal for each item."""
        exporter = cls(crawler)
        crawler.signals.connect(exporter.close_spider, signals.spider_closed)
        return exporter

    def _check_fields(self) -> None:
        plan = self._crawl.plan
        known = (
            page_row(Page(""), plan.options)
            if plan.options.rows == "pages"
            else Edge.__struct_encode_fields__
        )
        for options in () if plan.overrides.has_callbacks else self.feeds.values():
            if unknown := [name for name in options["fields"] or () if name not in known]:
                hint = " With -a rows=pages there is a row for each page." * (plan.options.rows != "pages")
                raise UsageError(f"a feed's rows have no field {unknown[0]}, only {', '.join(known)}.{hint}")

    def _open_feeds(self) -> None:
        """Now, so that a feed that cannot be written stops the crawl before its first request."""
        spider = self.crawler.spider
        assert spider
        try:
            for uri, options in self.feeds.items():
                # Batches that an earlier process added stay as they are, and this one numbers on.
                number = 1 + (self._journal.mark(f"{_key(uri)} batches") or 0)
                last: Any = SimpleNamespace(batch_id=number - 1)
                name = apply_uri_params(uri, self._get_uri_params(spider, options["uri_params"], last))
                self.slots.append(self._start_new_batch(number, name, options, spider, uri))
            for slot in self.slots:
                self._crawl.feed_names.append(_shown(slot))
                if slot.store_empty and isinstance(slot.storage, StagedFile | FileFeedStorage):
                    with self._writing(slot):
                        slot.start_exporting()
        except (CrawlError, KeyError) as error:
            for _, file in self._files:
                file.discard()
            if isinstance(error, KeyError):
                raise UsageError(f"a feed's name has an unknown %({error.args[0]})s. Try %(time)s.") from None
            raise

    def write(self, rows: Rows) -> None:
        slow = []
        for slot in self.slots if rows.for_feeds or (rows.for_feeds is None and rows.count) else ():
            if rows.position is not None and rows.position <= self._marks.get(slot.uri_template, 0):
                continue
            if rows.for_feeds is None and _takes_json_lines(slot):
                try:
                    slot.start_exporting()
                    assert slot.file
                    slot.file.write(rows.json_lines)
                except Exception:
                    with self._writing(slot):  # not around it all, as this runs for each page
                        raise
                slot.itemcount += rows.count
            else:
                slow.append(slot.uri_template)
        for row in (rows.for_feeds or msgspec.to_builtins(rows.edges)) if slow else ():
            self._export(row, [slot for slot in self.slots if slot.uri_template in slow])

    def flush(self) -> None:
        for slot in self.slots:
            if slot.file and not isinstance(slot.storage, StagedFile):
                with self._writing(slot):
                    slot.file.flush()
        self._replace_targets()

    def _replace_targets(self) -> None:
        """A finished batch can go out at once: a resumed run would write the same again."""
        for slot, file in [pair for pair in self._files if pair[1].is_stored and not pair[1].appends]:
            with self._writing(slot):
                file.replace_target()
            self._files.remove((slot, file))

    def _export(self, item: Any, slots: list[FeedSlot]) -> None:
        assert self.crawler.spider
        for slot in list(slots):
            others, self.slots = [other for other in self.slots if other is not slot], [slot]
            try:
                with self._writing(slot):
                    try:
                        super().item_scraped(item, self.crawler.spider)
                    except (TypeError, ValueError, AttributeError) as error:
                        self._leave_out(item, slot, error)
            finally:
                self.slots += others

    def _leave_out(self, item: Any, slot: FeedSlot, error: Exception) -> None:
        """Such as bytes in JSON. To stop would not help: a resumed run would stop at the same item."""
        if slot.uri_template not in self._refusing:
            self._refusing.add(slot.uri_template)
            logger.error("%s lacks each item that it cannot hold. The first gave %r.", _shown(slot), error)
        failure = Failure(error)  # type: ignore[no-untyped-call]
        self.crawler.signals.send_catch_log(
            signals.item_error, item=item, response=None, spider=self.crawler.spider, failure=failure
        )

    async def close_spider(self, spider: Spider) -> None:
        crawl = self._crawl
        if self._has_failed or not crawl.sinks_are_whole:
            self.slots = []
        elif crawl.ending and crawl.ending.is_doubtful:
            is_resumable = crawl.ending.state == "unfinished"
            self.slots = [slot for slot in self.slots if is_resumable and not _would_replace(slot)]
            crawl.feed_names = list(map(_shown, self.slots))
        await super().close_spider(spider)
        with crawl.stopping_on_errors():
            unstored = [slot for slot, file in self._files if slot.file and not file.is_stored]
            if self.slots and not self._has_failed and (unstored or self._store_errors()):
                name = unstored[0].uri if unstored else "a feed"
                raise OutputError(name, OSError("check free space and permissions"))
            if self.slots and not self._has_failed:
                self._publish()
                crawl.feeds_are_written = True
        for _, file in self._files:
            file.discard()

    async def _close_slot(self, slot: FeedSlot, spider: Spider) -> None:
        with self._crawl.stopping_on_errors(), self._writing(slot):
            if isinstance(slot.storage, StagedFile | FileFeedStorage | StdoutFeedStorage) and slot.file:
                slot.file.flush()  # Scrapy would only log the error
            await super()._close_slot(slot, spider)

    def _publish(self) -> None:
        stored = [(slot, file) for slot, file in self._files if file.is_stored]
        appended = [(file, _has_lines(slot)) for slot, file in stored if file.appends]
        added_to = [uri for uri, options in self.feeds.items() if not options.get("overwrite")]
        self._files = [(slot, file) for slot, file in self._files if not (file.is_stored and file.appends)]
        marks = dict.fromkeys(map(_key, added_to), self._crawl.tally.settled)
        for slot in self.slots:
            if slot.uri_template in self._marks and slot.feed_options["batch_item_count"]:
                marks[f"{_key(slot.uri_template)} batches"] = slot.batch_id - (not slot.itemcount)
        if marks:
            self._journal.commit(marks, appended)
        self._replace_targets()

    def _store_errors(self) -> int:
        return sum(n for key, n in self.crawler.stats.get_stats().items() if "feedexport/failed" in key)

    def _start_new_batch(
        self, batch_id: int, uri: str, feed_options: dict[str, Any], spider: Spider, uri_template: str
    ) -> FeedSlot:
        if self._crawl.resumed and uri.startswith("ftp") and not feed_options.get("overwrite"):
            # A batch may have been sent before a crash, so it is replaced. One file has had what the journal says.
            feed_options = feed_options | {"overwrite": bool(feed_options["batch_item_count"])}
            if not feed_options["overwrite"]:
                self._marks[uri_template] = self._journal.mark(_key(uri_template)) or 0
        slot = super()._start_new_batch(batch_id, uri, feed_options, spider, uri_template)
        if type(slot.storage) is not FileFeedStorage:
            return slot
        target = Path(slot.storage.path)
        if (target.exists() and not target.is_file()) or str(target).startswith(_STREAMS):
            return slot
        taken = [self._crawl.folder.path.resolve() / LINKS_FILE, *(file.target for _, file in self._files)]
        if target.resolve() in taken and batch_id == 1:
            raise UsageError(f"{target} would be written twice. Give the feed another name.")
        mark = self._journal.mark(_key(uri_template))
        is_adding = not feed_options.get("overwrite")
        has_rows = target.exists() and target.stat().st_size > 0
        if is_adding and slot.format in _DOCUMENTS:
            if has_rows and mark is None:
                raise UsageError(f"-o would corrupt {target}, which is not empty. Use -O, or a .jsonl file.")
            is_adding = False  # what it holds is this run's own
        if is_adding:
            # If the user has deleted the file, it gets the whole run again.
            self._marks.setdefault(uri_template, (mark or 0) if has_rows or batch_id > 1 else 0)
            if has_rows and issubclass(self.exporters[slot.format], CsvItemExporter):
                arguments = {**feed_options["item_export_kwargs"], "include_headers_line": False}
                slot.feed_options = {**feed_options, "item_export_kwargs": arguments}
        slot.storage = StagedFile(target.resolve(), self._crawl.folder.path, appends=is_adding)
        self._files.append((slot, slot.storage))
        return slot

    def _get_uri_params(
        self, spider: Spider, uri_params_function: Any, slot: FeedSlot | None = None
    ) -> dict[str, Any]:
        """Times are the run's, so that a resumed run writes to the same names."""
        params = super()._get_uri_params(spider, None, slot)
        started = datetime.fromtimestamp(self._crawl.run.started, UTC)
        params["time"] = _in_name(started.replace(microsecond=0))
        params["batch_time"] = _in_name(started + timedelta(microseconds=params["batch_id"]))
        return (uri_params_function and load_object(uri_params_function)(params, spider)) or params

    @contextmanager
    def _writing(self, slot: FeedSlot) -> Iterator[None]:
        try:
            if isinstance(slot.storage, StdoutFeedStorage):
                with writing_stdout(self._crawl):
                    yield
            else:
                yield
        except Exception as error:
            self._has_failed = True
            if isinstance(error, OSError):
                raise OutputError(_shown(slot), error) from None
            raise


def _in_name(moment: datetime) -> str:
    return moment.isoformat().replace(":", "-")


def _key(uri: str) -> str:
    return uri.rpartition("@")[2] if "://" in uri else str(Path(uri).absolute())


def _shown(slot: FeedSlot) -> str:
    """Its name without any password."""
    return re.sub(r"//[^/]*@", "//", slot.uri)


def _would_replace(slot: FeedSlot) -> bool:
    if isinstance(slot.storage, StagedFile):
        return not slot.storage.appends and slot.storage.target.exists()
    # A remote file cannot be looked at, and may hold a whole run.
    return not isinstance(slot.storage, FileFeedStorage | StdoutFeedStorage)


def _has_lines(slot: FeedSlot) -> bool:
    return slot.format in _LINES and "postprocessing" not in slot.feed_options


def _takes_json_lines(slot: FeedSlot) -> bool:
    """Whether nothing about the feed would change the rows that links.jsonl gets."""
    options = slot.feed_options
    return (
        slot.exporters[slot.format] is JsonLinesItemExporter
        and options["encoding"] == "utf-8"
        and not (options["fields"] or options["batch_item_count"] or options["item_export_kwargs"])
        and type(slot.filter) is ItemFilter
        and not slot.filter.item_classes
    )
