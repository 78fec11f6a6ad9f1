"""Scrapy's decompression, with a gzip that is several times faster and refuses a cut body."""

import asyncio

from isal import isal_zlib
from scrapy import Request
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.exceptions import DecompressionError, IgnoreRequest
from scrapy.http import Response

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
        raise IgnoreRequest("it exceeds DOWNLOAD_MAXSIZE when decompressed")
    if not stream.eof:
        raise DecompressionError("the stream is cut short")
    return body


class DecompressMiddleware(HttpCompressionMiddleware):
    async def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        if response.headers.getlist("Content-Encoding") != [b"gzip"] or not response.body:
            return await super().process_response(request, response)
        job = (response.body, self._max_size)
        large = len(response.body) > WORTH_A_THREAD
        body = await asyncio.to_thread(_gunzip, *job) if large else _gunzip(*job)
        del response.headers["Content-Encoding"]
        return Response(response.url, status=response.status, headers=response.headers, body=body)
