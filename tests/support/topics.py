"""Subjects of the manuals. Each has a model-written sample, and the manual's own section says what is on topic."""

import re
from dataclasses import dataclass
from pathlib import Path

from tests.support.manuals import MANUALS

BUDGET = 100


@dataclass(frozen=True)
class Topic:
    manual: str
    subject: str
    section: str  # a regex for its paths

    @property
    def size(self):
        root = MANUALS[self.manual].root
        return self._count(f"/{path.relative_to(root)}" for path in root.rglob("*.html"))

    def found(self, cli, nginx, rank, **settings):
        sample = Path(__file__).with_name("samples") / f"{self.manual}-{self.subject}.txt"
        nginx.clear_log()
        cli.crawl(nginx.start_url, rank=rank, sample=sample, max_pages=BUDGET, DEPTH_LIMIT=0, **settings)
        assert len(nginx.targets) == BUDGET
        return self._count(nginx.targets)

    def _count(self, paths):
        return sum(bool(re.match(self.section, path)) and "/class-use/" not in path for path in paths)


TOPICS = [
    Topic("python", "asyncio", r"/library/asyncio"),
    Topic("python", "email", r"/library/email"),
    Topic("python", "c-api", r"/c-api/"),
    Topic("jdk", "sql", r"/java\.sql/"),
    Topic("jdk", "sound", r"/java\.desktop/javax/sound/"),
]
