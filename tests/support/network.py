"""A pretend internet, for crawls of hosts that are not named as this machine."""

import json
import os
from pathlib import Path

# It counts as public but belongs to nobody (RFC 7526). The stub never lets a connection go there.
PUBLIC = "192.88.99.7"


class StubNetwork:
    """From now on, every connection that `cli` makes arrives at `site`, whatever address it was meant for.

    A name resolves to PUBLIC unless `names` gives its answers: a list of addresses for each lookup in turn,
    of which the last one stays. An empty answer means that there is no such name, and "SERVFAIL" that
    the resolver fails.
    """

    def __init__(self, cli, site, names=None):
        self._log = cli.folder.with_name(f"{cli.folder.name}-network.jsonl")
        self._log.touch()
        plan = {"log": str(self._log), "port": site.port, "public": PUBLIC, "names": names or {}}
        stub = str(Path(__file__).with_name("stub_network"))
        cli.env |= {"STUB_NETWORK": json.dumps(plan), "PYTHONPATH": stub + os.pathsep + cli.env["PYTHONPATH"]}

    @property
    def lookups(self):
        return {name for (name,) in self._events("lookup")}

    @property
    def connections(self):
        """The (address, port) pairs that the crawler meant to reach."""
        return set(map(tuple, self._events("connect")))

    def _events(self, kind):
        events = map(json.loads, self._log.read_text().splitlines())
        return [details for name, *details in events if name == kind]


def by_host(hosts):
    """Routes for one Site that stands for many: {host: {target: reply}}."""

    def answer(hit):
        routes = hosts.get(hit.host, {})
        return routes(hit) if callable(routes) else routes.get(hit.target)

    return answer


def hits_on(site, host):
    return [hit for hit in site.log if hit.host == host]


def requested(site):
    """Sorted host and target of each request, robots.txt aside."""
    return sorted(hit.host + hit.target for hit in site.log if hit.target != "/robots.txt")
