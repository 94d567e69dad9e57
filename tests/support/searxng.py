"""A local server that follows SearXNG's documented search API. Its results are invented."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tenants.isolation import in_tenant
from workflows.editor.searxng import set_web_search


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(urlsplit(self.path).query)

    def do_POST(self):
        self.answer(self.rfile.read(int(self.headers["Content-Length"])).decode())

    def answer(self, form):
        path, asked = urlsplit(self.path).path, dict(parse_qsl(form))
        self.server.requests.append({"path": path, **asked})
        status, body = self.server.instead or self.server.reply(path, asked)
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if status == 302:
            self.send_header("Location", f"{self.server.url}/page/1")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


class Searxng(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.formats, self.unresponsive = [], ["html", "json"], []
        # A status and a body to send, whatever is asked.
        self.instead = None
        # They point to this server, so that fetching one would show in `requests`.
        self.results = [
            {"url": f"{self.url}/page/{n}", "title": f"Page {n}", "content": f"Snippet {n}", "engine": "a"}
            for n in range(1, 11)
        ]

    def reply(self, path, asked):
        if path not in ("/", "/search"):
            return 404, b"Page not found"
        if asked.get("format", "html") not in self.formats:
            return 403, b"Forbidden"
        if not asked.get("q"):
            return 400, b'{"error": "No query"}'
        if "!!" in asked["q"].split():
            return 302, b""
        reply = {"query": asked["q"], "results": self.results, "unresponsive_engines": self.unresponsive}
        return 200, json.dumps({**reply, "answers": [], "infoboxes": [], "suggestions": []}).encode()

    def handle_error(self, request, client_address):
        """A client that has read enough hangs up."""


@contextmanager
def running_searxng():
    """It is the platform's web search meanwhile."""
    with Searxng() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        with in_tenant(None):
            set_web_search(actor=None, address=server.url)
        try:
            yield server
        finally:
            server.shutdown()
