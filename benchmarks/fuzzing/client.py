"""Sends the requests and keeps the score. Nothing generated is sent as an address or a server path."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

import httpx2

# A request that takes longer counts as a hang.
SECONDS = 60


@dataclass(frozen=True)
class Call:
    # What it is counted under.
    name: str
    role: str
    method: str
    path: str
    query: dict[str, Any] = field(default_factory=dict)
    body: Any = None
    # As multipart, in which the value of `file` is a file's name.
    form: bool = False


def _texts(value: Any) -> list[bytes]:
    values = value if isinstance(value, list) else [value]
    texts = (json.dumps(one) if isinstance(one, dict) else str(one) for one in values)
    return [text.encode(errors="surrogatepass") for text in texts]


def _parts(body: dict[str, Any]) -> list[tuple[str, Any]]:
    return [
        (
            name.encode(errors="replace").decode(),
            (text[:300].decode(errors="replace"), b"Some text.") if name == "file" else (None, text),
        )
        for name, value in body.items()
        for text in _texts(value)
    ]


class Client:
    def __init__(self, site: dict[str, Any], log: Path) -> None:
        self.site = site
        self.good = [Call(**request) for request in site["requests"]]
        self.statuses: dict[str, Counter[int]] = defaultdict(Counter)
        self.faults: set[tuple[str, str]] = set()
        self._log = log.open()
        self._http = httpx2.Client(base_url=site["url"], timeout=SECONDS, trust_env=False)

    def pinned(self, path: str, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        pins = dict.fromkeys(("base_url", "issuer", "address", "pattern"), self.site["model_url"])
        pins["location"] = self.site["files"]
        if "/platform/" in path:
            pins["path"] = self.site["files"]
        if "mail-servers" in path or "mailserver" in path:
            pins["address"] = urlsplit(self.site["model_url"]).netloc
        return fields | {name: value for name, value in pins.items() if name in fields}

    def fault(self, call: Call, fault: str) -> None:
        if (call.name, fault) not in self.faults:
            self.faults.add((call.name, fault))
            sent = [
                {name: ascii(value)[:90] for name, value in part.items()} if isinstance(part, dict) else part
                for part in (call.query, call.body)
            ]
            print(f"FAULT {call.name}: {fault}\n      {call.path[:200]} {ascii(sent)[:1500]}", flush=True)

    def send(self, call: Call, *, undo: bool = True, htmx: bool = False) -> httpx2.Response | None:
        if not call.path.startswith("/") or call.path.startswith("//"):
            raise ValueError(f"Not a path on the fuzzed server: {call.path}")
        headers = self.site["headers"][call.role] | {"Accept": "application/json, text/event-stream, */*"}
        headers |= ({"X-Undo": "1"} if undo else {}) | ({"HX-Request": "true"} if htmx else {})
        body, more = self.pinned(call.path, call.body), dict[str, Any]()
        if call.form and isinstance(body, dict):
            more["files"] = _parts(body)
        elif body is not None:
            # A number beyond any float is how JSON spells infinity.
            more["content"] = json.dumps(body).replace("Infinity", "1e999")
            headers["Content-Type"] = "application/json"
        query = {name: _texts(value) for name, value in self.pinned(call.path, call.query).items()}
        url = call.path + (f"?{urlencode(query, doseq=True, errors='replace')[:30_000]}" if query else "")
        try:
            response = self._http.request(call.method, url, headers=headers, **more)
        except httpx2.TransportError as error:
            response, faults = None, [type(error).__name__]
        else:
            self.statuses[call.name][response.status_code] += 1
            faults = ["Status 500"] if response.status_code == 500 else []
        for fault in self._log.read().splitlines() or faults:
            self.fault(call, fault)
        return response
