"""With `source=`, opens the build folder, staging server or archive that answers the site's requests."""

from scrapy import signals
from scrapy.exceptions import DontCloseSpider, NotConfigured

from webcrawl.engine.crawl import Component
from webcrawl.sources.source import Source
from webcrawl.store.entries import CHECK, Entry
from webcrawl.store.reading import RunReader


class SourceExtension(Component):
    def set_up(self) -> None:
        if not self.plan.source:
            raise NotConfigured
        self._stand_in = self.plan.source
        self._source = self.crawl.source = self._open()
        options = self.plan.options
        self._may_list = bool(options.sitemap or options.exhaustive) and not options.moves
        self._note_build()
        self.crawler.signals.connect(self.spider_idle, signals.spider_idle)
        self.crawler.signals.connect(self._source.close, signals.spider_closed)

    def _open(self) -> Source:
        plan, stand_in = self.plan, self._stand_in
        if stand_in.archives:
            from webcrawl.warc.source import ArchiveSource

            return ArchiveSource(self.crawler, plan, stand_in.archives)
        if stand_in.folder:
            from webcrawl.sources.folder import FolderSource

            return FolderSource(stand_in.folder, stand_in.start_url, plan)
        from webcrawl.sources.staging import StagingSource

        return StagingSource(self.crawler, plan, stand_in.server, stand_in.start_url)

    def _note_build(self) -> None:
        if self._source.build:
            self._source.build.note(self.crawl.store.notes)

    def spider_idle(self) -> None:
        """When every link has been followed, the pages that are left over are checked: they may be orphans."""
        crawl, status, urls = self.crawl, self.frontier.status, []
        if not self._may_list or crawl.ending or status.end_reason or not status.has_start_page:
            return
        self._may_list = False
        with crawl.stopping_on_errors():
            outcomes = RunReader(crawl.db, crawl.run.id).outcomes()
            if {"too_deep", "pending"}.isdisjoint(outcomes.values()):
                others = self._source.other_pages(list(filter(self._stand_in.covers, outcomes)))
                urls = [url for url in map(self.plan.canonical, others) if self._is_checked(url)]
                self._note_build()
            for url in urls:
                self.frontier.add(Entry(url, CHECK))
        if urls:
            raise DontCloseSpider

    def _is_checked(self, url: str) -> bool:
        """A redirect rule may lead to another site."""
        return self.frontier.scope.covers(url) or (
            self.plan.options.external and not self._stand_in.covers(url)
        )
