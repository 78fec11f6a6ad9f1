"""Scrapy's decompression, with a gzip that is several times faster and refuses a cut body."""

import asyncio
import sys
from typing import Self

from isal import igzip_lib
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.exceptions import DecompressionError, IgnoreRequest
from scrapy.http import Response

from yelpscrape.component import TooLarge, is_ours

# Above this many bytes, a thread saves more than it costs.
WORTH_A_THREAD = 30_000


def _gunzip(packed: bytes, most: int) -> bytes:
    most = most or sys.maxsize - 1
    stream = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP)
    # A gzip ends with its size. One buffer of that size saves copying, but the size may be wrong.
    declared = int.from_bytes(packed[-4:], "little")
    try:
        body = stream.decompress(packed, min(declared, most) + 1)
        if not stream.eof:
            body += stream.decompress(b"", most + 1 - len(body))
    except igzip_lib.IsalError as error:  # type: ignore[misc]
        raise DecompressionError(str(error)) from None
    if len(body) > most:
        raise TooLarge
    if not stream.eof:
        raise DecompressionError("the stream is cut short")
    return body


class DecompressMiddleware(HttpCompressionMiddleware):
    max_size: int

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = super().from_crawler(crawler)
        middleware.max_size = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        return middleware

    async def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        is_gzip = response.headers.getlist("Content-Encoding") == [b"gzip"]
        if not (is_gzip and response.body and is_ours(request)):
            try:
                return await super().process_response(request, response)
            except IgnoreRequest as error:
                raise TooLarge from error
        if len(response.body) > WORTH_A_THREAD:
            body = await asyncio.to_thread(_gunzip, response.body, self.max_size)
        else:
            body = _gunzip(response.body, self.max_size)
        del response.headers["Content-Encoding"]
        return response.replace(body=body)
