"""Reads the WARC files of a crawl, as strictly as warcio and gzip can."""

import gzip
from dataclasses import dataclass
from typing import Any

from warcio import ArchiveIterator


@dataclass
class Record:
    file: str
    kind: str
    url: str
    fields: dict
    http: Any
    payload: bytes


def read_records(cli):
    records = []
    for path in sorted(cli.crawl_folder.glob("**/warc/*")):
        assert path.name.endswith(".warc.gz")
        assert gzip.decompress(path.read_bytes()).startswith(b"WARC/1.1\r\nWARC-Type: warcinfo")
        with path.open("rb") as file:
            for record in ArchiveIterator(file, check_digests="raise"):
                fields, payload = dict(record.rec_headers.headers), record.raw_stream.read()
                url = fields.get("WARC-Target-URI", "")
                records.append(Record(path.name, record.rec_type, url, fields, record.http_headers, payload))
    return records


def answers(records, site, run=1):
    """The response and revisit records of a run, by path."""
    chosen = (r for r in records if r.kind in ("response", "revisit") and f"-run{run}-" in r.file)
    return {record.url.removeprefix(site.origin): record for record in chosen}
