"""Scrapy's decompression, with a gzip that is several times faster and refuses a cut body."""

import asyncio
from typing import Self

from isal import isal_zlib
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.exceptions import DecompressionError, IgnoreRequest
from scrapy.http import Response

from yelpscrape.component import TooLarge, is_ours

# Above this many bytes, a thread saves more than it costs.
WORTH_A_THREAD = 30_000
GZIP_WINDOW = 31


def _gunzip(packed: bytes, most: int) -> bytes:
    stream = isal_zlib.decompressobj(GZIP_WINDOW)
    try:
        body = stream.decompress(packed, most and most + 1)
    except isal_zlib.error as error:  # type: ignore[misc]
        raise DecompressionError(str(error)) from None
    if 0 < most < len(body):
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
