"""What goes over the wire."""

import json

from tests.support.site import Reply, page

SPIDER = """
import scrapy
from webcrawl.spiders.site import SiteSpider

class Mine(SiteSpider):
    name = "mine"

    async def start(self):
        yield self.request(0)

    def request(self, number):
        given = REQUESTS[number] | {"meta": {"number": number, "handle_httpstatus_all": True}}
        return scrapy.Request(**given, callback=self.answered, errback=self.failed, dont_filter=True)

    def answered(self, response):
        yield from self.go_on(response.request, [response.status, response.body.decode()])

    def failed(self, failure):
        yield from self.go_on(failure.request, str(failure.value))

    def go_on(self, request, answer):
        yield {"number": (number := request.meta["number"]), "answer": answer}
        if number + 1 < len(REQUESTS):
            yield self.request(number + 1)
"""


def send(cli, site, requests):
    """Sends them one after another, and returns their answers and what the server saw of them."""
    (cli.folder / "mine.py").write_text(f"REQUESTS = {requests!r}\n{SPIDER}")
    cli("runspider", "mine.py", "-a", f"start_url={site.url}start", "-O", "items.jsonl", "--depth=0")
    items = map(json.loads, (cli.folder / "items.jsonl").read_text().splitlines())
    hits = [hit for hit in site.log if hit.target not in ("/robots.txt", "/start")]
    return [item["answer"] for item in sorted(items, key=lambda item: item["number"])], hits


def test_the_target_and_the_length_of_the_body_are_as_rfc_9112_has_them(cli, serve):
    site = serve(lambda hit: page())
    requests = [
        {"url": site.origin},
        {"url": site.origin + "?q=1"},
        {"url": site.url + "/a b?c#part"},
        {"url": site.url + "empty", "method": "POST"},
        {"url": site.url + "form", "method": "POST", "body": "ä=1"},
    ]
    _, hits = send(cli, site, requests)
    assert [(hit.method, hit.target, hit.headers["Content-Length"], hit.body) for hit in hits] == [
        ("GET", "/", None, b""),
        ("GET", "/?q=1", None, b""),
        ("GET", "//a%20b?c", None, b""),
        ("POST", "/empty", "0", b""),
        ("POST", "/form", "4", "ä=1".encode()),
    ]
    assert {hit.host for hit in hits} == {f"127.0.0.1:{site.port}"}


def test_a_line_break_in_a_header_is_not_sent(cli, serve):
    site = serve(lambda hit: page())
    requests = [{"url": site.url, "headers": {"X-Note": f"a{end}X-Other: b"}} for end in ("\r\n", "\n", "\r")]
    assert send(cli, site, requests) == (["the request cannot be sent"] * 3, [])


def test_answers_of_every_framing_follow_each_other_on_one_connection(cli, serve):
    chunked = Reply(b"3\r\nabc\r\n0\r\n\r\n", headers={"Transfer-Encoding": "chunked", "Content-Length": []})
    routes = {
        "/start": page(),
        "/sized": Reply("abc"),
        "/head": Reply(headers={"Content-Length": 3}),
        "/same": Reply(status=304, headers={"Content-Length": 3}),
        "/empty": Reply(),
        "/chunked": chunked,
    }
    site = serve(routes)
    answers = {"head": [200, ""], "same": [304, ""], "empty": [200, ""], "chunked": [200, "abc"]}
    names = ["sized", *(one for name in answers for one in (name, name, "sized"))]
    requests = [{"url": site.url + name, "method": "HEAD" if name == "head" else "GET"} for name in names]
    found, hits = send(cli, site, requests)
    assert found == [answers.get(name, [200, "abc"]) for name in names]
    assert len(hits) == len(names) and sum(hit.reused for hit in hits) > len(names) // 2
