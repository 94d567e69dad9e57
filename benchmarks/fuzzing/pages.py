"""Fuzzes the pages: their forms and query strings are sent as a browser would, with one value awkward."""

import json
import random
import re
from collections import deque
from dataclasses import replace
from html.parser import HTMLParser
from typing import Any
from urllib.parse import parse_qsl, urljoin, urlsplit

from benchmarks.fuzzing.awkward import NUMBERS, TEXTS, spoiled
from benchmarks.fuzzing.client import Call, Client

_FILLED = {"email": "new@example.com", "number": "5", "file": "a.txt", "date": "2025-03-14"}
_AWKWARD = [*TEXTS, *NUMBERS, "{}", "[]", "null", "1:2:3", "-", "1-", [], ["1", "a"]]
# How many different forms and queries are followed from one route.
MOST_FOUND = 25


class Offers(HTMLParser):
    """The requests that a page offers, to its own server only."""

    def __init__(self, page: Call, html: str) -> None:
        super().__init__()
        self.page, self.calls = page, list[Call]()
        self._form: dict[str, Any] = {}
        self._fields: dict[str, Any] = {}
        self._buttons: list[dict[str, str]] = []
        self._open, self._multiple = "", False
        self.feed(html)

    def _offer(self, method: str, address: str, fields: dict[str, Any]) -> None:
        url = urlsplit(urljoin(self.page.path, address))
        if url.scheme or url.netloc or url.path.startswith(("//", "/api/", "/static/")):
            return
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        if method == "POST":
            self.calls.append(Call("", self.page.role, method, url.path, query, fields, form=True))
        elif method == "GET" and (query or fields):
            self.calls.append(Call("", self.page.role, method, url.path, query | fields))

    def handle_starttag(self, tag: str, attributes: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attributes}
        name, kind = given.get("name", ""), given.get("type", "")
        if tag == "form":
            self._form, self._fields, self._buttons = given, {}, []
        elif address := given.get("hx-get") or given.get("href"):
            self._offer("GET", address, {})
        if name and (tag == "button" or kind == "submit"):
            self._buttons.append({name: given.get("value", "")})
        elif name and kind in ("checkbox", "radio"):
            if "checked" in given:
                self._fields[name] = given.get("value", "on")
            self._fields.setdefault(name, [])
        elif name and tag in ("input", "select", "textarea") and name != "csrfmiddlewaretoken":
            filling = _FILLED.get(kind, "made") if "required" in given else [] if kind == "file" else ""
            self._fields[name] = [] if tag == "select" else given.get("value") or filling
            self._open = name if tag != "input" else ""
            self._multiple = "multiple" in given
        elif tag == "option" and self._open and ("selected" in given or self._takes_first()):
            self._fields[self._open] = given.get("value", "")

    def _takes_first(self) -> bool:
        return self._fields[self._open] == [] and not self._multiple

    def handle_data(self, data: str) -> None:
        if self._open and self.lasttag == "textarea" and data.strip():
            self._fields[self._open] = data.strip()

    def handle_endtag(self, tag: str) -> None:
        if tag in ("select", "textarea"):
            self._open = ""
        elif tag == "form":
            form = self._form
            method = "POST" if "hx-post" in form else form.get("method", "get").upper()
            address = form.get("hx-post") or form.get("hx-get") or form.get("action", "")
            for button in self._buttons or [{}]:
                self._offer(method, address, self._fields | button)


def _kind_of(call: Call) -> tuple[str, ...]:
    """Forms that differ only in ids count as one."""
    fields = call.query | (call.body or {})
    pressed = [str(fields.get(name, "")) for name in ("do", "action", "verdict")]
    parts = [call.method, call.path, *pressed, *sorted(fields)]
    return tuple(re.sub(r"[0-9a-f-]{36}|\d+", "N", part) for part in parts)


def _spoiled(call: Call, chance: random.Random) -> Call:
    part = "body" if call.body and (not call.query or chance.random() < 0.8) else "query"
    fields = getattr(call, part)
    name = chance.choice(sorted(fields))
    value, awkward = fields[name], chance.choice(_AWKWARD)
    if isinstance(value, str) and value.startswith('{"') and chance.random() < 0.8:
        awkward = json.dumps(spoiled(json.loads(value), chance))
    elif isinstance(value, str) and chance.random() < 0.5 and len(pieces := re.split("([-:.,])", value)) > 1:
        pieces[chance.randrange(0, len(pieces), 2)] = str(awkward)
        awkward = "".join(pieces)
    return replace(call, **{part: fields | {name: awkward}})


def fuzz_pages(client: Client, seed: int, size: int, only: str) -> None:
    seen = set()
    for start in _pages(client, only):
        chance, waiting, found = random.Random(f"{seed} {start.name} {start.method}"), deque([start]), 0
        while waiting and found < MOST_FOUND:
            call = waiting.popleft()
            if (kind := _kind_of(call)) in seen:
                continue
            seen.add(kind)
            found += 1
            call = replace(call, name=f"page {call.method} {kind[1]}")
            reply = client.send(call)
            if reply is not None and "html" in reply.headers.get("Content-Type", ""):
                offers = Offers(call, reply.text).calls
                waiting.extend(chance.sample(offers, len(offers)))
            for _ in range(min(size, size // 4 * len(call.query | (call.body or {})))):
                client.send(_spoiled(call, chance), htmx=chance.random() < 0.3)


def read_pages(client: Client, only: str) -> None:
    """Once odd values are stored, the pages must still show them."""
    for call in _pages(client, only):
        if call.method == "GET":
            client.send(replace(call, name=f"page GET {_kind_of(call)[1]}"))


def _pages(client: Client, only: str) -> list[Call]:
    return [
        replace(call, body=None if call.method == "GET" else call.body, form=True)
        for call in client.good
        if not call.path.startswith(("/api/", "/v1/")) and re.search(only, f"page {call.name}")
    ]
