import io
import json
import logging
import subprocess
import sys
from pathlib import Path

import pytest
from asgiref.sync import async_to_sync
from asgiref.testing import ApplicationCommunicator
from django.db import connection, transaction
from django.urls import path

from config import urls
from config.asgi import application
from host.daemons import PROJECT_FOLDER
from jobs.models import Job, Queue
from jobs.registry import JobKind, job_kinds
from jobs.runs import add_job, starting
from ops.monitoring import logs
from ops.monitoring.logs import WITHHELD, CountingHandler, JsonLines, TextLines
from tenants.isolation import in_tenant
from tests.support.asking import Chat, invoice
from tests.support.factories import drain, make_collection
from tests.support.model_server import error

MARKER = "quokka" + "ridge"


def fail_in_the_database():
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SELECT %s::int", [MARKER])
    except Exception as cause:
        raise ValueError(f"{MARKER}.pdf") from cause


def failing_view(request, token):
    with in_tenant(4711):
        fail_in_the_database()


failing_view.login_required = False
urlpatterns = [path("fail/<token>/", failing_view, name="fail"), *urls.urlpatterns]


@pytest.fixture
def lines(caplog):
    """Gives what was logged, after making sure that neither format holds the marker."""
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.INFO, "ops")
    caplog.set_level(logging.INFO, "providers")
    handlers = [CountingHandler(io.StringIO()), logging.StreamHandler(io.StringIO())]
    for handler, formatter in zip(handlers, (JsonLines(), TextLines()), strict=True):
        handler.setFormatter(formatter)
        logging.root.addHandler(handler)

    def read(logger):
        written = [handler.stream.getvalue() for handler in handlers]
        assert all(text and MARKER not in text for text in written)
        return [line for line in map(json.loads, written[0].splitlines()) if line["logger"] == logger]

    yield read
    for handler in handlers:
        logging.root.removeHandler(handler)


@async_to_sync
async def get(address, host="localhost"):
    where, _, query = address.partition("?")
    headers = [(b"host", host.encode()), (b"authorization", f"Bearer {MARKER}".encode())]
    scope = {"type": "http", "method": "GET", "path": where, "query_string": query.encode()}
    server = ApplicationCommunicator(application, {**scope, "headers": headers})
    await server.send_input({"type": "http.request"})
    start = await server.receive_output(30)
    await server.wait(30)
    return start


def test_a_failing_job_is_logged_with_its_ids_and_without_its_words(tenant, lines, monkeypatch):
    monkeypatch.setitem(job_kinds, "test.leak", JobKind(Queue.CPU, lambda work: fail_in_the_database(), None))
    with starting("test.leak", member=None) as run:
        add_job(run, "test.leak")
    drain()
    line = lines("jobs.work")[0]
    assert (line["tenant"], line["run"], line["job"]) == (tenant.pk, str(run.pk), Job.objects.get().pk)
    assert (line["level"], line["time"][-6:]) == ("ERROR", "+00:00")
    assert [cause.get("code") for cause in line["errors"]] == [None, None, "22P02"]
    assert line["errors"][0]["frames"][-1].endswith("fail_in_the_database")


@pytest.mark.urls(__name__)
@pytest.mark.django_db(transaction=True)
def test_requests_are_logged_by_route_and_never_by_address(lines):
    response = get(f"/fail/{MARKER}/?q={MARKER}")
    get(f"/{MARKER}/{MARKER}.pdf")
    get("/api/search/", host=f"{MARKER}.invalid")
    request_id = dict(response["headers"])[b"x-request-id"].decode()
    failure = lines("django.request")[0]
    assert (failure["request"], failure["tenant"]) == (request_id, 4711)
    assert failure["errors"][0]["type"] == "ValueError"
    access = lines("ops.monitoring.access_log")
    assert [(line["route"], line["status"]) for line in access] == [
        ("fail", 500),
        ("unknown", 404),
        ("api:search", 400),
    ]
    assert access[0]["request"] == request_id != access[1]["request"]


def test_an_endpoint_that_quotes_the_request_gets_nothing_into_the_log(
    member, model_server, lines, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", MARKER)
    make_collection(member, {f"{MARKER}.md": invoice(MARKER), f"{MARKER}.pdf": f"%PDF-1.4 {MARKER}"})
    model_server.respond = lambda request: error(400, f"Cannot do {MARKER}")
    Chat.of(member).ask(f"List every {MARKER}")
    assert MARKER in model_server.requests[0].text
    assert lines("providers.client")[0]["message"] == "A call to a model failed: refused"


def test_only_our_own_calls_fill_values_in_and_never_an_exceptions_message(lines):
    for name in ("library", "knowledge.any"):
        logging.getLogger(name).warning(f"Cannot read {MARKER}")
        logging.getLogger(name).warning(ValueError(MARKER))
        logging.getLogger(name).warning("Step %d: %r", 3, KeyError(MARKER))
    assert [line["message"] for line in lines("library")] == [WITHHELD, WITHHELD, "Step %d: %r"]
    assert [line["message"] for line in lines("knowledge.any")] == [WITHHELD, WITHHELD, "Step 3: 'KeyError'"]


def test_what_python_itself_would_print_becomes_json_too():
    code = """
import logging.config, sys, threading, warnings
from ops.monitoring.logs import log_uncaught, logging_settings
logging.config.dictConfig(logging_settings())
log_uncaught()
class Leaky:
    def __del__(self):
        int(sys.argv[1])
Leaky()
warnings.warn(sys.argv[1])
thread = threading.Thread(target=int, args=[sys.argv[1]], name=sys.argv[1])
thread.start()
thread.join()
int(sys.argv[1])
"""
    command, environment = [sys.executable, "-c", code, MARKER], {"AUSLESE_SERVER_PROCESS": "1"}
    done = subprocess.run(command, env=environment, cwd=PROJECT_FOLDER, capture_output=True, text=True)
    assert MARKER not in done.stderr
    levels = [json.loads(line)["level"] for line in done.stderr.splitlines()]
    assert levels == ["ERROR", "WARNING", "ERROR", "ERROR"]


def test_every_package_logs_under_our_rules():
    root = Path(logs.__file__).parents[2]
    packages = {path.parent.name for path in root.glob("*/__init__.py")} - {"tests", "benchmarks"}
    assert set(logs.OUR_PACKAGES) == packages
