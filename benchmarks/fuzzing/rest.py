"""Fuzzes a REST operation: schemathesis generates requests, which are mixed with good and awkward ones."""

import random
import re
from dataclasses import replace
from typing import Any
from urllib.parse import quote

import hypothesis
import requests
import schemathesis
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks

from benchmarks.fuzzing.awkward import TEXTS, VALUES, spoiled
from benchmarks.fuzzing.bodies import FILTER, bodies
from benchmarks.fuzzing.client import Call, Client
from tests.support.conformance import closed

_CHECKS = [
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
# These would take away what later requests need, or shut the fuzzer out.
_NOT_KEPT = (
    r"^DELETE|members/"
    r"|/(end|confirm|suspend|budget|dataset-queries|revoke|second-factor|sso|tenants/\{slug\})/$"
)


def _generated(operation: Any, seed: int, size: int) -> list[Any]:
    cases: list[Any] = []
    for mode, count in (("POSITIVE", size // 3 + 1), ("NEGATIVE", size // 6 + 1)):

        @hypothesis.seed(seed)
        @hypothesis.settings(
            max_examples=count,
            database=None,
            deadline=None,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(operation.as_strategy(generation_mode=schemathesis.GenerationMode[mode]))
        def collect(case: Any) -> None:
            cases.append(case)

        if mode == "POSITIVE" or operation.body:
            collect()
    return cases


def _operations(schema: dict[str, Any]) -> dict[str, Any]:
    found = [result.ok() for result in schemathesis.openapi.from_dict(schema).get_all_operations()]
    return {f"{operation.method.upper()} {operation.path}": operation for operation in found}


class Fuzzer:
    def __init__(self, client: Client, seed: int) -> None:
        self.client, self.seed, self.chance = client, seed, random.Random(seed)
        reply = client.send(Call("GET /api/schema/", "owner", "GET", "/api/schema/", {"format": "json"}))
        assert reply is not None
        self.schema = reply.json()
        self.operations, self._strict = _operations(self.schema), _operations(closed(self.schema))
        self._bodies = bodies(client.site["names"])
        self._accepted: dict[str, list[Call]] = {}

    def fuzz(self, name: str, size: int) -> None:
        """Every request is taken back."""
        operation = self.operations[name]
        self.chance.seed(f"{self.seed} {name}")
        # Paging is the same code for all lists.
        if not operation.body and {one.name for one in operation.query} <= {"page", "page_size"}:
            size = size // 6 + 1 if "{" in name or operation.query else 1
        good = self._good(name)
        accepted = self._accepted[name] = [call for call in good if self._send(call)]
        good = list(accepted) or good
        cases = _generated(operation, self.seed, size)
        for number in range(size):
            call = self.chance.choice(good)
            if number < len(cases):
                call = self._with_generated(call, cases[number])
            elif self.chance.random() < 0.5:
                call = self.chance.choice(accepted or good)
            if self._send(call := call if number < len(cases) else self._spoiled(call, operation)):
                accepted.append(call)

    def keep_some(self, size: int) -> None:
        """Stores odd values that were accepted, and reads everything again."""
        for name, accepted in self._accepted.items():
            if not (name.startswith("GET") or re.search(_NOT_KEPT, name)):
                for call in self.chance.sample(accepted, min(size, len(accepted))):
                    self._send(call, undo=False)
        for name, accepted in self._accepted.items():
            for call in accepted[:2] if name.startswith("GET") else ():
                self._send(call)

    def _send(self, call: Call, *, undo: bool = True) -> bool:
        reply = self.client.send(call, undo=undo)
        if reply is None or reply.status_code == 500:
            return False
        headers = {name: [value] for name, value in reply.headers.items()}
        sent = requests.Request(call.method, self.client.site["url"]).prepare()
        seen = schemathesis.Response(reply.status_code, headers, reply.content, sent, 0, verify=True)
        case = self._strict[call.name].Case(
            path_parameters=dict.fromkeys(re.findall(r"{(\w+)}", call.name), 1)
        )
        try:
            case.validate_response(seen, checks=_CHECKS)
        except FailureGroup as group:
            for failure in group.exceptions:
                self.client.fault(call, f"{failure.title}: {' '.join(failure.message.split())[:200]}")
        return reply.is_success

    def _good(self, name: str) -> list[Call]:
        """Those for this method; else the address of another method's will do."""
        method, template = name.split()
        pattern = re.sub(r"\{\w+\}", "(?!records/|estimate/)[^/]+", template)
        here = [call for call in self.client.good if re.fullmatch(pattern, call.path)]
        calls = [call for call in here if call.method == method] or [replace(here[0], query={}, body={})]
        media_types = {body.media_type for body in self.operations[name].body}
        form = media_types == {"multipart/form-data"}
        calls = [replace(call, name=name, method=method, form=form) for call in calls]
        if not media_types:
            calls = [replace(call, body=None) for call in calls]
        if body := self._bodies.get(name.replace("/api/", "")):
            calls.append(replace(calls[0], body=body))
        elif method in ("PUT", "PATCH"):
            calls += [replace(call, body=self._held(call)) for call in calls]
        if "multipart/form-data" in media_types and "/threads/" in name:
            calls.append(replace(calls[0], body=calls[0].body | {"file": "a.txt"}, form=True))
        if name in ("GET /api/documents/", "GET /api/search/"):
            calls.append(replace(calls[0], query=calls[0].query | {"filter": FILTER}))
        if name == "DELETE /api/platform/tenants/{slug}/":
            calls = [replace(calls[0], query={"confirm": self.client.site["names"]["other_tenant"]})]
        return calls

    def _held(self, call: Call) -> dict[str, Any]:
        """What the route holds now and takes back, such as a whole workflow."""
        method, template = call.name.split()
        reply = self.client.send(replace(call, name=f"GET {template}", method="GET", body=None))
        described = self.schema["paths"][template][method.lower()]["requestBody"]["content"]
        shape = described["application/json"]["schema"]["$ref"].rpartition("/")[2]
        taken = self.schema["components"]["schemas"][shape]["properties"]
        shown = reply.json() if reply is not None and reply.is_success else {}
        return {name: value for name, value in shown.items() if name in taken}

    def _with_generated(self, call: Call, case: Any) -> Call:
        """As generated, or only one generated field in a good request, which gets further."""
        body = case.body if isinstance(case.body, dict | list | str | int | float) else None
        query = dict(case.query or {})
        if self.chance.random() < 0.7:
            query = call.query | self._one_of(query)
            if isinstance(body, dict) and isinstance(call.body, dict):
                body = call.body | self._one_of(body)
        if isinstance(body, dict):
            body = {name: _as_text(value) for name, value in body.items()}
        call = replace(call, query=query, body=body)
        if case.path_parameters and self.chance.random() < (0.5 if body is None else 0.1):
            return self._elsewhere(call, self.chance.choice(list(case.path_parameters.values())))
        return call

    def _one_of(self, fields: dict[str, Any]) -> dict[str, Any]:
        return dict([self.chance.choice(list(fields.items()))]) if fields else {}

    def _spoiled(self, call: Call, operation: Any) -> Call:
        names = [parameter.name for parameter in operation.query]
        if "{" in call.name and self.chance.random() < (0.1 if operation.body else 0.3 if names else 1):
            return self._elsewhere(call, self.chance.choice([2**63, 10**17, 0, *TEXTS]))
        if names:
            name = self.chance.choice(names)
            value = spoiled(FILTER, self.chance) if name == "filter" else self.chance.choice(VALUES)
            return replace(call, query=call.query | {name: value})
        return call if call.body is None else replace(call, body=spoiled(call.body, self.chance))

    def _elsewhere(self, call: Call, value: Any) -> Call:
        parts, template = call.path.split("/"), call.name.split()[1].split("/")
        at = self.chance.choice([at for at, part in enumerate(template) if "{" in part])
        parts[at] = quote(str(value), safe="", errors="surrogatepass").replace(".", "%2E")
        return replace(call, path="/".join(parts))


def _as_text(value: Any) -> Any:
    """A generated file stands for its name."""
    if isinstance(value, list):
        return [_as_text(one) for one in value]
    data = getattr(value, "data", value)
    return data.decode(errors="replace") if isinstance(data, bytes) else value
