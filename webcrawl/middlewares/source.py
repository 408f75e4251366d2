"""With `source=`, answers the site's requests from a build folder, a staging server or an archive."""

from typing import cast

from scrapy import Request, signals
from scrapy.exceptions import DontCloseSpider, NotConfigured
from scrapy.http import Response

from webcrawl.download.source import Source
from webcrawl.engine.downloader import PacedDownloader
from webcrawl.run.crawl import Component
from webcrawl.store.reading import RunReader


class SourceMiddleware(Component):
    def set_up(self) -> None:
        if not self.plan.source:
            raise NotConfigured
        self._stand_in = self.plan.source
        self._source = self._open()
        self._may_list = bool(self.plan.options.sitemap)
        self.crawler.signals.connect(self.spider_idle, signals.spider_idle)
        self.crawler.signals.connect(self._source.close, signals.spider_closed)

    def _open(self) -> Source:
        plan, stand_in = self.plan, self._stand_in
        if stand_in.archives:
            from webcrawl.warc.source import ArchiveSource

            return ArchiveSource(self.crawler, plan, stand_in.archives)
        if stand_in.folder:
            from webcrawl.download.folder import FolderSource

            limit, reads_pdf = plan.limits.body_size, plan.reading.reads_pdf
            return FolderSource(stand_in.folder, stand_in.start_url, max_size=limit, reads_pdf=reads_pdf)
        from webcrawl.download.staging import StagingSource

        return StagingSource(self.crawler, stand_in.server, stand_in.start_url, plan.secrets)

    async def process_request(self, request: Request) -> Response | None:
        if not self._stand_in.covers(request.url):
            return None
        # Through the downloader, so that the answer counts for the host's pace and in the stats.
        downloader = cast(PacedDownloader, self.crawler.engine.downloader)
        return await downloader.transfer(request, self._source.answer)

    def spider_idle(self) -> None:
        """When every link has been followed, the pages that are left over are read: they may be orphans."""
        crawl, urls = self.crawl, []
        if not self._may_list or crawl.ending or self.frontier.end_reason or not self.frontier.has_start_page:
            return
        self._may_list = False
        with crawl.stopping_on_errors():
            outcomes = RunReader(crawl.db, crawl.run.id).outcomes()
            if {"too_deep", "pending"}.isdisjoint(outcomes.values()):
                others = self._source.other_pages(list(filter(self._stand_in.covers, outcomes)))
                urls = list(filter(self.frontier.scope.covers, map(self.plan.canonical, others)))
                self.frontier.check(urls)
        if urls:
            raise DontCloseSpider
