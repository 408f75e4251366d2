"""A server that a browser connects to is not broken."""

import ssl
from contextlib import suppress

import pytest
import truststore
from scrapy.settings import Settings

from tests.support.certificates import certified
from tests.support.site import Reply, page
from webcrawl.transport.tls import tls_context


def test_a_server_without_rfc_5746_gets_past_its_hello():
    def handshake(context):
        incoming = ssl.MemoryBIO()
        client = context.wrap_bio(incoming, ssl.MemoryBIO(), server_hostname="old.test")
        with suppress(ssl.SSLWantReadError):
            client.do_handshake()
        # A TLS 1.2 ServerHello with no extension: version, random, no session, a cipher, no compression.
        incoming.write(bytes.fromhex("160303002a 02000026 0303" + "07" * 32 + "00 c02f 00"))
        client.do_handshake()

    with pytest.raises(ssl.SSLWantReadError):  # it waits for the certificate
        handshake(tls_context(Settings()))
    (strict := ssl.create_default_context()).options &= ~0x4
    with pytest.raises(ssl.SSLError, match="LEGACY_RENEGOTIATION"):
        handshake(strict)


def test_a_python_with_no_certificates_of_its_own_takes_the_systems(monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "/none")
    monkeypatch.setenv("SSL_CERT_DIR", "/none")
    assert isinstance(tls_context(Settings()), truststore.SSLContext)


def test_a_missing_intermediate_is_named_and_on_another_site_is_not_broken(cli, serve):
    other = serve({"/": page()}, tls=certified(cli.folder, "root", "middle", "leaf"))
    cli.crawl(serve({"/": page(other.url)}).url, external="yes", env={"SSL_CERT_FILE": "root.pem"})
    assert "intermediate" in cli.pages()[other.url]["detail"]
    assert cli.summary["broken"] == 0


def test_https_goes_through_a_proxys_tunnel_and_the_proxys_password_stays_outside(cli, serve):
    site = serve({"/": page("/b"), "/b": page()}, tls=certified(cli.folder, "root", "leaf"))
    proxy = serve({"a.test:443": Reply(raw=b"HTTP/1.1 200 OK\r\n\r\n", tunnel=site.port)})
    env = {"SSL_CERT_FILE": "root.pem", "https_proxy": f"me:pw@127.0.0.1:{proxy.port}"}
    cli.crawl("https://a.test/", DOWNLOAD_DELAY=0, env=env)
    assert site.targets == ["/", "/b"]
    assert {hit.headers["Proxy-Authorization"] for hit in proxy.log} == {"Basic bWU6cHc="}
    assert {hit.headers["Proxy-Authorization"] for hit in site.log} == {None}


def test_a_proxy_that_speaks_https_is_trusted_by_the_systems_certificates(cli, serve):
    proxy = serve({"/": page("/b"), "/b": page()}, tls=certified(cli.folder, "root", "leaf"))
    cli.crawl(
        "http://a.test/", DOWNLOAD_DELAY=0, env={"SSL_CERT_FILE": "root.pem", "http_proxy": proxy.origin}
    )
    assert proxy.targets == ["/", "/b"]
