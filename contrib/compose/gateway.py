"""A gateway with one tool: GET /NAME fetches the document NAME from $UPSTREAM.

The sandbox chooses only the name. It never supplies a host, a method, a
header or a body, and it never sees the upstream's address or credentials.
"""
import os
import re
import urllib.request
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ADDRESS = ("172.30.0.2", 8080)
UPSTREAM = os.environ["UPSTREAM"].rstrip("/")
DOCUMENT = re.compile(r"/\w[\w.-]{0,99}", re.ASCII)
MAX_BYTES = 1024 * 1024


class Gateway(BaseHTTPRequestHandler):
    timeout = 30

    def do_GET(self) -> None:
        if not DOCUMENT.fullmatch(self.path):
            self.send_error(HTTPStatus.FORBIDDEN, "not a document's name")
            return
        try:
            url = UPSTREAM + self.path
            with urllib.request.urlopen(url, timeout=self.timeout) as answer:
                body = answer.read(MAX_BYTES + 1)
        except OSError as error:
            self.log_error("%s", error)
            self.send_error(HTTPStatus.BAD_GATEWAY)
            return
        if len(body) > MAX_BYTES:
            self.send_error(HTTPStatus.BAD_GATEWAY, "the document is too big")
            return
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


ThreadingHTTPServer(ADDRESS, Gateway).serve_forever()
