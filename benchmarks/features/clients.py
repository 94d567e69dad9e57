"""A member's five ways in. Each call is timed under the name that it is given."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import httpx2

from benchmarks.load_site import Site

_CSRF = "a" * 32
_OPEN_JOBS = "SELECT 1 FROM jobs_job AS uncounted WHERE state IN ('queued', 'running') LIMIT 1"
# Without the benchmark's own, transactions, entering a tenant, and PostgreSQL's checks of foreign keys.
_QUERIES = """
SELECT sum(calls) FROM pg_stat_statements WHERE query !~ 'uncounted|^BEGIN|^COMMIT|set_config|FROM ONLY'
"""


class Timing(NamedTuple):
    seconds: float
    cpu: float
    queries: int


def wait_for_jobs(running: Site) -> None:
    while running.owner.execute(_OPEN_JOBS).fetchall():
        time.sleep(0.03)


class Clients:
    def __init__(self, running: Site, member: Any) -> None:
        from accounts.keys import add_key

        self.running, self.timings = running, dict[tuple[str, str], Timing]()
        with running.inside(member):
            key = add_key(actor=member, member=member, name="benchmark")[1]
        session = running.cookie(member)
        cookies = {session["name"]: session["value"], "csrftoken": _CSRF}
        options: dict[str, Any] = {"base_url": running.stack.url, "timeout": 600, "follow_redirects": True}
        self.browser = httpx2.Client(headers={"X-CSRFToken": _CSRF}, cookies=cookies, **options)
        self.program = httpx2.Client(headers={"Authorization": f"Bearer {key}"}, **options)

    def _spent(self) -> tuple[float, int]:
        commands = os.times().children_user + os.times().children_system
        queries = self.running.owner.execute(_QUERIES).fetchall()[0][0]
        return sum(self.running.cpu().values()) + commands, int(queries)

    @contextmanager
    def timed(self, name: str, interface: str) -> Iterator[None]:
        (cpu, queries), began = self._spent(), time.perf_counter()
        yield
        wait_for_jobs(self.running)
        seconds, after = time.perf_counter() - began, self._spent()
        self.timings[name, interface] = Timing(seconds, after[0] - cpu, after[1] - queries)

    def _send(self, name: str, interface: str, method: str, path: str, **options: Any) -> httpx2.Response:
        client = self.browser if interface == "page" else self.program
        with self.timed(name, interface):
            reply = client.request(method, path, **options)
        assert reply.is_success, (name, interface, reply.status_code, reply.text[-500:])
        return reply

    def page(self, name: str, path: str, form: dict[str, Any] | None = None, files: Any = None) -> str:
        reply = self._send(name, "page", "GET" if form is None else "POST", path, data=form, files=files)
        return reply.text if reply.headers["Content-Type"].startswith(("text/html", "application/j")) else ""

    def rest(self, name: str, route: str, body: Any = None, method: str = "", **options: Any) -> Any:
        method = method or ("GET" if body is None else "POST")
        reply = self._send(name, "REST", method, f"/api/{route}", json=body, **options)
        is_short = reply.headers.get("Content-Type") == "application/json" and len(reply.content) < 10**7
        return reply.json() if is_short else None

    def v1(self, name: str, profile: str, text: str) -> None:
        body = {"model": profile, "messages": [{"role": "user", "content": text}]}
        self._send(name, "/v1", "POST", "/v1/chat/completions", json=body)

    def mcp(self, name: str, tool: str, **arguments: Any) -> None:
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        body["params"] = {"name": tool, "arguments": arguments}
        accept = {"Accept": "application/json, text/event-stream"}
        text = self._send(name, "MCP", "POST", "/mcp", json=body, headers=accept).text
        assert '"isError":false' in text, (name, text[-500:])

    def command(self, name: str, *words: Any) -> None:
        with self.timed(name, "command"):
            self.running.stack.run(*words, timeout=600)
