"""Skip a download if nothing changed."""

import zlib

from notekeeper.app import Request, Response, after_request


@after_request
def etag(request: Request, response: Response) -> None:
    if request.method == "GET" and response.status == 200:
        response.headers["ETag"] = f'"{len(response.body)}-{zlib.crc32(response.body):x}"'
        if request.headers.get("if-none-match") == response.headers["ETag"]:
            response.status, response.body = 304, b""
