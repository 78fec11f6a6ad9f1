"""Why a download failed, in a few words."""

from urllib.parse import urlsplit

from OpenSSL import SSL
from scrapy import Request, exceptions
from scrapy.core.downloader.handlers.http11 import TunnelError
from service_identity import CertificateError, VerificationError

from yelpscrape.component import TooLarge

TOO_LARGE = "larger than DOWNLOAD_MAXSIZE"
DEAD_PROXY = "the proxy failed"
CHECK_PROXY = "Check the proxy that https_proxy or http_proxy names, or unset it."
BAD_CERTIFICATE = "TLS failed, or the site's certificate is not valid"
CAUSES: dict[type[BaseException], str] = {
    TooLarge: TOO_LARGE,
    # While a run goes on, Scrapy cancels a download only for its size.
    exceptions.DownloadCancelledError: TOO_LARGE,
    SSL.Error: BAD_CERTIFICATE,
    CertificateError: BAD_CERTIFICATE,
    VerificationError: BAD_CERTIFICATE,
    TimeoutError: "timeout",
    exceptions.DownloadTimeoutError: "timeout",
    exceptions.CannotResolveHostError: "host not found",
    exceptions.DownloadConnectionRefusedError: "connection refused",
    exceptions.ResponseDataLossError: "body cut short",
    exceptions.DecompressionError: "body does not decompress",
    exceptions.DownloadFailedError: "connection failed",
}


# Through a proxy, the only connection that is made is to the proxy.
CONNECTING = (exceptions.CannotResolveHostError, exceptions.DownloadConnectionRefusedError)


def cause_of(error: BaseException, request: Request) -> str:
    cause = _cause_of(error, request)
    proxy = request.meta.get("proxy")
    if proxy and isinstance(error, (*CONNECTING, TunnelError)):
        return f"{DEAD_PROXY} ({urlsplit(proxy).netloc.rpartition('@')[2]}): {cause}"
    return cause


def _cause_of(error: BaseException, request: Request) -> str:
    # Twisted lists what broke a connection in `reasons`.
    errors = [error, *(reason.value for reason in getattr(error.__cause__, "reasons", ()))]
    if request.meta.get("playwright"):
        from playwright.async_api import TimeoutError as BrowserTimeout

        if isinstance(error, BrowserTimeout):
            return CAUSES[TimeoutError]
    for kind, cause in CAUSES.items():
        if any(isinstance(each, kind) for each in errors):
            return cause
    first_line = str(error).partition("\n")[0].partition(" at http")[0]
    return first_line[:200] or type(error).__name__
