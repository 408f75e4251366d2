"""The gate that lets large bodies into memory."""

import asyncio
import gc
import weakref

from scrapy.http import HtmlResponse

from webcrawl.download import bulk


def test_a_response_that_a_callback_has_read_with_selectors_is_freed_and_not_waited_for(monkeypatch):
    monkeypatch.setattr(bulk, "_IN_MEMORY", 10)
    gate, response = bulk.BulkGate(), HtmlResponse("http://a.test/", body=b"<title>A large page</title>")
    gate.admit(response)
    response.css("title")
    alive = weakref.ref(response)
    gc.disable()
    try:
        del response
        asyncio.run(gate.wait())
        assert alive() is None
    finally:
        gc.enable()
