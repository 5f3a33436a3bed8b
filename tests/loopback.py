"""A web server on loopback that stands in for GEO, and fails in the ways that GEO does."""

import gzip
import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

CAPTCHA = b"\n<!DOCTYPE html><html><body>Are you a robot?</body></html>"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        place = unquote(self.path).lstrip("/")
        self.server.requests.append(place)
        faults = self.server.faults.get(place)
        fault = faults.pop(0) if faults else None
        body = self.server.content(place)
        if isinstance(fault, int) or body is None:
            self.answer(fault or 404, b"no", {"Retry-After": "0"})
        elif fault == "not in the bucket":
            self.answer(403, b"no", {"x-amz-request-id": "1"})
        elif fault == "html":
            self.answer(200, CAPTCHA)
        elif fault == "truncated":
            self.answer(200, body[: len(body) // 2])
        elif fault == "silent":
            self.server.closing.wait(5)
        elif fault != "hang up":
            self.send_file(body, cut=fault == "cut")

    def send_file(self, body, cut):
        headers = {"ETag": f'"{zlib.crc32(body)}"'}
        status = 200
        if self.server.compresses and "gzip" in self.headers["Accept-Encoding"]:
            body, headers["Content-Encoding"] = gzip.compress(body), "gzip"
        if self.headers["Range"] and self.headers["If-Range"] == headers["ETag"]:
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
            status, body = 206, body[start:]
        self.answer(status, body[: len(body) // 2] if cut else body, headers, len(body))

    def answer(self, status, body, headers=None, length=None):
        self.send_response(status)
        for name, value in {"Content-Length": length or len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.server.bytes_sent += len(body)
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """Serves `files[place]`, after one answer for each entry of `faults[place]`.

    A fault is a status, "cut", "truncated", "html", "hang up", "silent" or "not in the bucket".
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.faults, self.requests, self.bytes_sent = {}, {}, [], 0
        self.compresses = False
        self.closing = threading.Event()

    def add_folder(self, folder):
        for path in folder.rglob("*"):
            if path.is_file():
                self.files[path.relative_to(folder).as_posix()] = path.read_bytes()

    def content(self, place):
        if not place.endswith("/"):
            return self.files.get(place)
        names = [name.removeprefix(place) for name in self.files if name.startswith(place)]
        links = ["/geo/series/", *names, "https://example.invalid/policy.html"]
        page = "".join(f'<a href="{link}">{link}</a>\n' for link in links)
        return f"<html><body><pre>{page}</pre></body></html>".encode() if names else None


@contextmanager
def serve():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
