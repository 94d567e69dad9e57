"""Every server that is called here is the test's own, on loopback."""

import socket
from urllib.parse import urlsplit

import pytest

from jobs.models import Run
from providers import public_network
from providers.choice import choose
from providers.endpoints import allow_address, save_endpoint, set_task_models
from providers.models import AllowedAddress, Endpoint
from providers.probe import probe_endpoint
from providers.types import Task
from tenants.isolation import in_tenant
from tenants.models import AuditEntry
from tests.providers.test_choice import start
from tests.support import model_server as script
from tests.support.dialects import DIALECTS
from tests.support.factories import drain, make_tenant

ADD, CHANGE = "admin:providers_endpoint_add", "admin:providers_endpoint_change"


def allow(pattern, **options):
    with in_tenant(None):
        return allow_address(actor=None, pattern=pattern, **options)


def capable(request):
    if request.tools:
        return script.call("look_up_invoice", number="A-17")
    return {"article": "patch cable", "quantity": 3} if "cable" in request.text else "ready"


@pytest.fixture
def own():
    with script.ModelServer(respond=capable) as server:
        yield server


def endpoint_at(admin, url):
    allow(url)
    return save_endpoint(actor=admin, name="Own", base_url=url, model="m")


def test_a_key_is_never_shown_and_a_new_address_needs_it_again(as_admin):
    allow("https://models.invalid")
    assert not as_admin.submit(
        ADD, name="Own", base_url="https://models.invalid/v1", model="m", key="sk-marmot"
    )
    pk = Endpoint.objects.get().pk
    assert not as_admin.submit(CHANGE, pk, name="Renamed")
    assert Endpoint.objects.get().connection().api_key == "sk-marmot"
    assert (
        "enter the API key again"
        in as_admin.submit(CHANGE, pk, base_url="https://models.invalid/v2")["__all__"]
    )
    assert not as_admin.submit(CHANGE, pk, base_url="https://models.invalid/v2", key="sk-marmot-2")
    assert "marmot" not in as_admin.read(CHANGE, pk) + str(list(AuditEntry.objects.values()))
    assert not as_admin.submit(CHANGE, pk, remove_key=True)
    assert Endpoint.objects.get().connection().api_key == ""


def test_a_tenant_can_save_only_an_address_that_is_allowed_for_it(tenant, as_admin, as_sysadmin):
    values = {"name": "Own", "base_url": "https://models.invalid/v1", "model": "m"}
    allow("https://models.invalid", only_for=make_tenant())
    assert "not among those allowed" in as_admin.submit(ADD, **values)["__all__"]
    page = "platform:providers_allowedaddress_add"
    assert "Write the address like" in as_sysadmin.submit(page, pattern="models.invalid")["__all__"]
    assert not as_sysadmin.submit(page, pattern="https://models.invalid/", only_for=tenant.pk)
    assert not as_admin.submit(ADD, **values)


def test_an_address_that_is_taken_off_the_list_gets_no_further_call_of_a_running_job(admin, own, monkeypatch):
    endpoint = endpoint_at(admin, own.url)
    set_task_models(actor=admin, endpoints={"main": endpoint})

    def take_off(**call):
        with in_tenant(None):
            AllowedAddress.objects.all().delete()

    monkeypatch.setattr("providers.choice.record_call", take_off)
    run = start(admin, "first", "second")
    drain()
    assert "not among those allowed" in Run.objects.get(pk=run.pk).error
    assert len(own.requests) == 1


def test_a_redirect_is_not_followed(admin, own):
    with script.ModelServer(respond=capable) as elsewhere:
        own.queue(script.error(307, "Moved", headers={"Location": f"{elsewhere.url}/chat/completions"}))
        [finding] = probe_endpoint(actor=admin, endpoint=endpoint_at(admin, own.url))
        assert "redirects" in finding.text
        assert not elsewhere.requests


@pytest.mark.parametrize("public", [False, True])
def test_a_name_under_a_wildcard_is_called_only_if_it_leads_to_a_public_number(
    admin, own, monkeypatch, public
):
    port, resolve = urlsplit(own.url).port, socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *a, **k: resolve("127.0.0.1", *a, **k))
    if public:
        monkeypatch.setattr(public_network, "is_public", lambda number: True)
    allow(f"http://*.cloud.invalid:{port}")
    endpoint = save_endpoint(actor=admin, name="Own", base_url=f"http://a.cloud.invalid:{port}/v1", model="m")
    finding = probe_endpoint(actor=admin, endpoint=endpoint)[0]
    assert finding.works == bool(own.requests) == public
    assert ("not among those allowed" in finding.text) != public


@pytest.mark.parametrize(
    ("quirks", "expected"),
    [
        (script.Quirks(), (True, True)),
        (script.Quirks(no_json_schema=True), (True, False)),
        (script.Quirks(refused_parameters=("tools",)), (False, True)),
    ],
)
def test_the_test_button_finds_out_what_the_server_can_do(as_admin, quirks, expected):
    with script.ModelServer(respond=capable, quirks=quirks) as server:
        allow(server.url)
        assert not as_admin.submit(ADD, name="Own", base_url=server.url, model="m", test="")
    endpoint = Endpoint.objects.get()
    assert (endpoint.supports_tools, endpoint.supports_json_schema) == expected
    assert "The model answers." in as_admin.read(CHANGE, endpoint.pk)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_test_button_goes_through_two_tool_rounds_in_each_dialect(admin, dialect):
    with dialect(respond=capable, api_key="k") as server:
        allow(server.url.partition("?")[0])
        endpoint = save_endpoint(actor=admin, name="Own", base_url=server.url, model="m", key="k")
        findings = probe_endpoint(actor=admin, endpoint=endpoint)
    assert findings[1].text == "Tool calls work."
    assert max(sum(m["role"] == "tool" for m in request.messages) for request in server.requests) == 2


def test_the_test_button_reports_a_server_that_refuses_the_second_round(admin, own):
    own.queue("ready", capable, script.error(400, "Not allowed here.", param="messages[1].tool_calls"))
    finding = probe_endpoint(actor=admin, endpoint=endpoint_at(admin, own.url))[1]
    assert (finding.works, Endpoint.objects.get().supports_tools) == (False, None)
    assert "the round after it fails" in finding.text
    assert "parameter messages" in finding.text


def test_task_models_offer_the_platforms_and_keep_a_deleted_one_from_falling_back(as_admin, as_sysadmin):
    with in_tenant(None):
        first, second = (
            Endpoint.objects.create(name=n, base_url="https://models.invalid", model=n) for n in "ab"
        )
    with in_tenant(make_tenant().pk):
        theirs = Endpoint.objects.create(name="c", base_url="https://models.invalid", model="c")
    assert not as_sysadmin.submit("platform:task_models", main=first.pk)
    assert as_admin.submit("admin:task_models", extraction=theirs.pk)
    assert not as_admin.submit("admin:task_models", extraction=second.pk)
    assert (choose(Task.EXTRACTION).endpoint, choose(Task.ANSWER).endpoint) == (second, first)
    with in_tenant(None):
        second.delete()
    assert not as_admin.submit("admin:task_models")
    assert "was deleted, so this task fails" in as_admin.read("admin:task_models")
