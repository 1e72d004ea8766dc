"""A proxy in front of the test server, which can spoil a reply."""

import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from sides import HTTP_PORT


@contextmanager
def proxy(
    answer: Callable[[bytes, bytes], bytes] = bytes.__add__, tls: ssl.SSLContext | None = None
) -> Iterator[tuple[int, list[str]]]:
    """Give a port, and the URLs of the statements that hold the word `marked`. `answer` makes the reply to those."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            upstream = HTTPConnection("127.0.0.1", HTTP_PORT)
            upstream.request("POST", f"/?{urlsplit(self.path).query}", body, dict(self.headers))
            reply = upstream.getresponse()
            kept = [f"{name}: {text}\r\n" for name, text in reply.getheaders() if name.startswith(("X-", "Content-E"))]
            head, data = f"HTTP/1.0 {reply.status} -\r\n{''.join(kept)}\r\n".encode(), reply.read()
            if b"marked" in body:
                seen.append(self.path)
            self.wfile.write(answer(head, data) if b"marked" in body else head + data)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        if tls:
            listener.socket = tls.wrap_socket(listener.socket, server_side=True)
        threading.Thread(target=listener.serve_forever, args=[0.01]).start()
        try:
            yield listener.server_port, seen
        finally:
            listener.shutdown()
