"""A crawl that is over, for tests to run the reading commands on."""

import json
from dataclasses import dataclass

from tests.support.cli import Cli, short
from tests.support.site import Site


@dataclass
class Finished:
    cli: Cli
    site: Site

    def rows(self, *args, status=0):
        """What the command writes as JSON lines, with paths in place of the site's URLs."""
        lines = self.cli(*args, status=status).stdout.splitlines()
        return [{name: self._short(value) for name, value in json.loads(line).items()} for line in lines]

    def _short(self, value):
        return short(value, self.site) if isinstance(value, str) else value
