"""The TLS context, from Scrapy's settings."""

import ssl

from scrapy.settings import BaseSettings


def tls_context(settings: BaseSettings) -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # browsers accept what only this would refuse
    if not settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"):
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    for limit, name in (("minimum", "DOWNLOAD_TLS_MIN_VERSION"), ("maximum", "DOWNLOAD_TLS_MAX_VERSION")):
        if version := settings[name]:
            setattr(context, f"{limit}_version", ssl.TLSVersion[version.removesuffix(".0").replace(".", "_")])
    context.set_ciphers(settings["DOWNLOADER_CLIENT_TLS_CIPHERS"] or "DEFAULT")
    return context
