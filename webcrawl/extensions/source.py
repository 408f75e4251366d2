"""With `source=`, opens the build folder, staging server or archive that answers the site's requests."""

from scrapy import signals
from scrapy.exceptions import NotConfigured

from webcrawl.engine.crawl import Component
from webcrawl.sources.source import Source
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
        if self._may_list and self.frontier.status.has_start_page:
            self.crawl.check_also(self._left_over)

    def _left_over(self) -> list[str]:
        """When every link has been followed, the pages that none has led to may be orphans."""
        self._may_list = False
        outcomes = RunReader(self.crawl.db, self.crawl.run.id).outcomes()
        if not {"too_deep", "pending"}.isdisjoint(outcomes.values()):
            return []
        others = self._source.other_pages(list(filter(self._stand_in.covers, outcomes)))
        self._note_build()
        return [url for url in map(self.plan.canonical, others) if self._is_checked(url)]

    def _is_checked(self, url: str) -> bool:
        """A redirect rule may lead to another site."""
        return self.frontier.scope.covers(url) or (
            self.plan.options.external and not self._stand_in.covers(url)
        )
