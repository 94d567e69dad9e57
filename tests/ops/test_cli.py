import json
import signal
import threading

import psutil
import pytest

from host import ports
from host.daemons import wait_for
from tests.support.asking import BILLED_LINES, invoice, scripted
from tests.support.model_server import ModelServer
from tests.support.processes import free_port, is_gone
from tests.support.stack import Stack


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("cli") / "home", keep_services=False) as stack:
        yield stack


@pytest.fixture
def untouched(tmp_path):
    """A home on which no service may be started."""
    with Stack(tmp_path / "home", keep_services=False) as stack:
        yield stack
    assert not (stack.home.path / "postgres").exists()


def family_of(process):
    return [child.pid for child in psutil.Process(process.pid).children(recursive=True)]


def test_help_lists_own_and_management_commands(untouched):
    listed = untouched.run("--help").stdout.split()
    assert {"serve", "demo", "add-tenant", "ingest"} <= set(listed)
    assert "flush" not in listed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["extract", "only-a-path", "--local-model"], "Give a path and a request"),
        (["injest"], "Did you mean `auslese ingest`?"),
        (["serve", "--port", "70000"], "from 0 to 65535"),
    ],
)
def test_wrong_usage_exits_with_2_and_starts_nothing(untouched, arguments, message):
    done = untouched.run(*arguments, check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_taken_port_is_reported_before_anything_starts(untouched):
    with ports.listen("127.0.0.1", 0) as taken:
        done = untouched.run("serve", "--port", taken.getsockname()[1], check=False)
    assert done.returncode == 1
    assert "is taken" in done.stderr


@pytest.mark.parametrize(
    ("variable", "url", "message"),
    [
        ("DATABASE_URL", "mysql://me:hush@127.0.0.1/x", "must look like postgresql://"),
        ("DATABASE_URL", "postgresql://me:hush@127.0.0.1:{port}/x", "Cannot reach the database"),
    ],
)
def test_a_wrong_server_address_gets_a_plain_message_without_its_password(untouched, variable, url, message):
    done = untouched.run("add-tenant", "a", env={variable: url.format(port=free_port())}, check=False)
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert "hush" not in done.stderr


@pytest.mark.slow
def test_two_first_commands_at_once_migrate_once_and_leave_nothing_running(stack):
    both = [stack.start("add-tenant", slug) for slug in ("one", "two")]
    messages = "".join(process.communicate(timeout=120)[1] for process in both)
    assert [process.returncode for process in both] == [0, 0], messages
    assert messages.count("Preparing the database") == 1
    assert (stack.pid("postgres"), stack.pid("redis")) == (None, None)


@pytest.mark.slow
def test_serve_restarts_what_dies_recovers_from_kill_and_stops_on_ctrl_c(stack):
    stack.serve(env={"OPENAI_API_KEY": "unused"})
    assert "AUSLESE_MODEL is not" in stack.logs()
    printed = stack.python("from django.conf import settings; print(settings.PUBLIC_URL)")
    assert printed == stack.url

    killed = [stack.kill("web"), stack.kill("postgres")]
    assert wait_for(lambda: all(map(is_gone, killed)), seconds=10)
    stack.wait_until_healthy()

    family = [*family_of(stack.server), stack.pid("postgres")]
    url = stack.url
    stack.stop(signal.SIGKILL)
    assert stack.serve("--port", url.rpartition(":")[2]).url == url
    family += [*family_of(stack.server), stack.pid("postgres"), stack.pid("redis")]
    assert stack.stop(signal.SIGINT) == 0
    assert wait_for(lambda: all(map(is_gone, family)), seconds=15)


@pytest.mark.slow
def test_extract_keeps_its_own_model_and_its_services_while_serve_comes_and_goes(stack, tmp_path):
    (tmp_path / "invoice.md").write_text(invoice("Lamp", "Desk"))
    asked, serving, reading, stopped = (threading.Event() for _ in range(4))
    usual = scripted()

    def respond(request):
        arrived, go_on = (asked, serving) if request.tools else (reading, stopped)
        arrived.set()
        go_on.wait(120)
        return usual(request)

    with ModelServer(respond=respond) as server:
        own_model = {
            "AUSLESE_MODEL": "scripted",
            "OPENAI_BASE_URL": server.url,
            "AUSLESE_LEASE_SECONDS": "60",
        }
        extract = stack.start("extract", tmp_path, BILLED_LINES, "--format", "json", env=own_model)
        assert asked.wait(120)
        database = stack.pid("postgres")
        stack.serve()
        serving.set()
        assert reading.wait(60)
        assert stack.stop() == 0
        assert stack.pid("postgres") == database
        stopped.set()
        table, messages = extract.communicate(timeout=60)
    assert extract.returncode == 0, messages
    assert [row["cells"]["Description"]["value"] for row in json.loads(table)["rows"]] == ["Lamp", "Desk"]
    assert json.loads(table)["usage"]["calls"] == len(server.requests)
    assert stack.pid("postgres") is None


@pytest.mark.slow
def test_given_servers_replace_the_embedded_ones(stack, untouched, tmp_path):
    (tmp_path / "documents").mkdir()
    (tmp_path / "documents" / "note.txt").write_text("A note that is long enough to be read.")
    with Stack(stack.home.path) as provider:
        given = {"DATABASE_URL": provider.services.database_url, "REDIS_URL": provider.services.redis_url}
        untouched.run("add-tenant", "three", env=given)
        arguments = ["ingest", "documents", "--tenant", "three", "--collection", "notes"]
        assert "1 of 1" in untouched.run(*arguments, env=given, cwd=tmp_path).stdout
        again = provider.run("add-tenant", "three", check=False)
    assert again.returncode == 1
    assert "exists already" in again.stderr
