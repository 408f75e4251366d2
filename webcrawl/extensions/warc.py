"""With warc=yes, archives each transfer, and holds back a commit until its records are on the disk."""

from collections.abc import Iterator
from contextlib import contextmanager

from scrapy.exceptions import NotConfigured

from webcrawl.engine.crawl import Component
from webcrawl.errors import OutputError, UsageError
from webcrawl.transport.requests import FrontierRequest, ResourceRequest
from webcrawl.transport.transfer import Transfer


class WarcArchive(Component):
    def set_up(self) -> None:
        if not self.plan.options.warc:
            raise NotConfigured
        from webcrawl.warc.writer import ArchiveWriter

        crawl, size = self.crawl, self.crawler.settings.getint("WARC_FILE_SIZE")
        self._folder = crawl.folder.path / "warc"
        had_pages = crawl.resumed and crawl.tally.settled and not crawl.db.shared and not self.plan.source
        if had_pages and not any(self._folder.glob(f"*-run{crawl.run.id}-*")):
            raise UsageError(
                f"run {crawl.run.id} began with an archive that is no longer in {self._folder}."
                " Put it back, or start anew with -a resume=no."
            )
        self._error: Exception | None = None
        self._is_closed = False
        with crawl.stopping_on_errors(), self._writing():
            self._writer = ArchiveWriter(self.plan, crawl.store.captures, self._folder, crawl.run.id, size)
        crawl.on_transfer = self._write
        crawl.in_commit.append(self._sync)
        crawl.after_last_commit.append(self._close)

    def _write(self, transfer: Transfer) -> None:
        request = transfer.request
        # What a spider's own code posts is most often a login.
        is_login = request.method != "GET" and not isinstance(request, FrontierRequest | ResourceRequest)
        if not (is_login or request.meta.get("dont_archive") or self._is_closed or self._error):
            with self.crawl.stopping_on_errors(), self._writing():
                self._writer.write(transfer)

    def _sync(self) -> None:
        if self._error:  # a record is missing, so its page must stay pending
            raise self._error
        with self._writing():
            self._writer.files.sync()
        self.crawl.store.captures.save()

    def _close(self) -> None:
        self._is_closed = True
        if not self._error:  # otherwise the file stays marked as open, for the next crawl to mend
            with self._writing():
                self._writer.files.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._error = OutputError(self._folder, error) if isinstance(error, OSError) else error
            raise self._error from None
