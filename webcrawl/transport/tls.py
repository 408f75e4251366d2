"""The TLS context, from Scrapy's settings."""

import ssl
import sys

from scrapy.settings import BaseSettings

_LEGACY_SERVER_CONNECT = 0x4  # OpenSSL's option for servers without RFC 5746, which browsers connect to


def tls_context(settings: BaseSettings) -> ssl.SSLContext:
    paths = ssl.get_default_verify_paths()
    if paths.cafile or (paths.capath and sys.platform != "darwin"):
        context = ssl.create_default_context()
    else:  # this Python has no certificates of its own, as python.org's build for macOS
        import truststore

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.options |= _LEGACY_SERVER_CONNECT
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # browsers accept what only this would refuse
    if not settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"):
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    for limit, name in (("minimum", "DOWNLOAD_TLS_MIN_VERSION"), ("maximum", "DOWNLOAD_TLS_MAX_VERSION")):
        if version := settings[name]:
            setattr(context, f"{limit}_version", ssl.TLSVersion[version.removesuffix(".0").replace(".", "_")])
    context.set_ciphers(settings["DOWNLOADER_CLIENT_TLS_CIPHERS"] or "DEFAULT")
    return context
