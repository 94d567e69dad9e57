from decimal import Decimal

import pytest
from django.db import IntegrityError, ProgrammingError, connection, connections, transaction

from jobs.models import Job, Queue, Run
from jobs.runs import add_job, starting
from jobs.work import job
from providers.choice import choose, has_model, model_errors_as_job_errors, model_for
from providers.endpoints import allow_address
from providers.models import Endpoint, ModelCall, TaskModel
from providers.types import Refused, Task, Usage
from providers.usage import steps_of, usage_of
from tenants.isolation import in_tenant
from tests.support import factories
from tests.support import model_server as script

ADDRESS = "https://models.invalid/v1"


@pytest.fixture(autouse=True)
def _no_model_in_the_environment(monkeypatch):
    monkeypatch.delenv("AUSLESE_MODEL", raising=False)


@job("test.providers.ask", Queue.MODEL)
def ask(work):
    with model_errors_as_job_errors():
        model = model_for(Task.ANSWER, work=work)
        for step in work.args["steps"]:
            model.chat([{"role": "user", "content": "Zebrafink " * 40}], step=step)


def start(member, *steps, **options):
    with starting("test.providers", member=member, **options) as run:
        add_job(run, "test.providers.ask", steps=steps)
    return run


def endpoint(name, *tasks, key="", base_url=ADDRESS, **fields):
    made = Endpoint(name=name, model=name, base_url=base_url, **fields)
    made.set_key(key)
    made.save()
    with in_tenant(None):
        allow_address(actor=None, pattern=base_url.removesuffix("/v1"))
    for task in tasks:
        TaskModel.objects.create(task=task, endpoint=made)
    return made


def chosen(task, endpoint_id=None):
    choice = choose(task, endpoint_id)
    return choice.source, choice.connection().model


def test_a_key_alone_sets_no_model(tenant, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "invented")
    assert not has_model()


def test_each_choice_overrides_the_ones_below_it(tenant, monkeypatch):
    monkeypatch.setenv("AUSLESE_MODEL", "from-environment")
    monkeypatch.setenv("OPENAI_BASE_URL", ADDRESS)
    assert chosen(Task.SEARCH) == ("environment", "from-environment")
    with in_tenant(None):
        endpoint("platform-main", Task.MAIN)
    assert chosen(Task.SEARCH) == ("main", "platform-main")
    endpoint("own-main", Task.MAIN)
    assert chosen(Task.SEARCH) == ("main", "own-main")
    with in_tenant(None):
        endpoint("platform-search", Task.SEARCH)
    assert chosen(Task.SEARCH) == ("platform", "platform-search")
    endpoint("own-search", Task.SEARCH)
    assert chosen(Task.SEARCH) == ("tenant", "own-search")
    assert chosen(Task.SEARCH, endpoint("picked").pk) == ("profile", "picked")
    assert chosen(Task.ANSWER) == ("main", "own-main")


def test_another_tenants_endpoint_can_be_neither_seen_nor_used(tenant):
    with in_tenant(factories.make_tenant().pk):
        theirs = endpoint("theirs", Task.MAIN)
    assert not has_model()
    assert not Endpoint.objects.exists()
    with pytest.raises(Refused, match="no longer available"):
        chosen(Task.MAIN, theirs.pk)
    with pytest.raises(IntegrityError), transaction.atomic():
        TaskModel.objects.create(task=Task.MAIN, endpoint_id=theirs.pk)


def test_a_tenant_can_use_the_platforms_endpoint_but_not_change_it(tenant):
    with in_tenant(None):
        shared = endpoint("shared")
    TaskModel.objects.create(task=Task.ANSWER, endpoint=shared)
    assert Endpoint.objects.update(model="changed") == 0
    with pytest.raises(ProgrammingError, match="row-level security"), transaction.atomic():
        endpoint("planted", tenant=None)
    assert chosen(Task.ANSWER) == ("tenant", "shared")


def test_a_task_whose_endpoint_was_deleted_does_not_move_to_another_provider(tenant):
    with in_tenant(None):
        endpoint("main", Task.MAIN)
        local = endpoint("local")
    TaskModel.objects.create(task=Task.SEARCH, endpoint=local)
    with in_tenant(None):
        local.delete()
    assert has_model(Task.SEARCH)
    with pytest.raises(Refused, match="no longer available"):
        chosen(Task.SEARCH)


def test_a_key_is_stored_encrypted_and_opens_only_for_its_own_server(tenant, settings):
    stored = endpoint("main", key=" sk-marmot\n")
    assert "marmot" not in str(Endpoint.objects.values().get())
    stored.base_url = "https://models.invalid/v2"
    assert stored.connection().api_key == "sk-marmot"
    stored.base_url = "https://elsewhere.invalid/v1"
    with in_tenant(None):
        allow_address(actor=None, pattern=stored.base_url)
    with pytest.raises(Refused, match="enter it again"):
        stored.connection()
    settings.SECRET_KEY = "another installation"
    with pytest.raises(Refused, match="enter it again"):
        Endpoint.objects.get().connection()


def test_calls_are_recorded_by_step_with_user_profile_and_cost_and_without_content(member, server):
    server.api_key, server.respond = "sk-marmot", "x" * 36
    endpoint("m", Task.MAIN, key="sk-marmot", base_url=server.url, input_price=2, output_price=10)
    run = start(member, "plan", "read", "read", slot_key="profile:7", slot_limit=2)
    start(member, "other run")
    factories.drain()
    assert usage_of(run) == Usage(calls=3, input_tokens=303, output_tokens=30)
    assert [(step.step, step.model, step.cost, step.currency) for step in steps_of(run)] == [
        ("plan", "m", Decimal("0.000302"), "EUR"),
        ("read", "m", Decimal("0.000604"), "EUR"),
    ]
    calls = ModelCall.objects.filter(run_id=run.pk, seconds__gt=0)
    assert set(calls.values_list("tenant", "user", "profile_id")) == {(member.tenant_id, member.user_id, 7)}
    assert "Zebrafink" not in str(list(ModelCall.objects.values()))


def test_a_runs_usage_includes_its_children_and_outlives_it(member, server):
    server.respond = "Yes."
    endpoint("m", Task.MAIN, base_url=server.url)
    parent = start(member, "plan")
    child = start(member, "read", "read", parent=parent)
    factories.drain()
    assert (usage_of(parent).calls, usage_of(child).calls) == (3, 2)
    parent.delete()
    assert ModelCall.objects.count() == 3


def test_a_long_wait_puts_the_job_back_and_a_refusal_ends_the_run_in_its_language(member, server):
    server.queue(script.rate_limited(120), script.unauthorized())
    endpoint("m", Task.MAIN, base_url=server.url)
    run = start(member, "plan", language="de")
    factories.step()
    waiting = Job.objects.get(run=run)
    assert (waiting.state, (waiting.not_before - waiting.started_at).total_seconds() > 100) == (
        "queued",
        True,
    )
    factories.drain()
    run.refresh_from_db()
    assert run.state == Run.State.FAILED
    assert "API-Schlüssel" in run.error


@pytest.mark.django_db(transaction=True)
def test_no_database_connection_is_held_during_a_call(member, server):
    workers_connection, held = connections[connection.alias], []

    def look(request):
        held.append(workers_connection.connection is not None)
        return "Yes."

    server.respond = look
    endpoint("m", Task.MAIN, base_url=server.url)
    start(member, "plan", "read", slot_key="profile:7", slot_limit=1)
    factories.drain()
    assert held == [False, False]
