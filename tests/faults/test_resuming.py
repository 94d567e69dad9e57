"""An endpoint that stays down ends the run with its reason, and the run is resumed where it stood."""

import pytest
from django.urls import reverse

from agents.models import Message
from agents.resumption import resume
from extraction.models import Row
from tenants.errors import Refusal
from tests.support.asking import Answered, Chat, invoices, readings, scripted
from tests.support.factories import drain, make_collection, step
from tests.support.model_server import ModelServer, rate_limited, server_error, unauthorized
from tests.support.workflows import ai, item_in, items_in, list_loop, listing, workflow_chat
from workflows.models import Item, Result
from workflows.steps.outages import IN_A_ROW


def resumed(member, answered):
    message = resume(member=member, run_id=answered.run.pk)
    drain()
    return Answered(message)


def echo(request):
    return f"{'Second' if 'Second.' in request.text else 'First'} {item_in(request)}"


@pytest.mark.parametrize(
    ("fault", "reason"), [(server_error(), "has a fault"), (rate_limited(60), "no more requests")]
)
def test_an_extraction_reads_only_what_is_left(member, model, fault, reason):
    make_collection(member, invoices(8))
    answered = Chat.of(member, minutes_per_answer=0).send()
    while not Row.objects.exists():
        step()
    model.respond = lambda request: fault
    drain()
    assert answered.run.state == "failed"
    assert reason in answered.run.error

    model.reset()
    model.respond = scripted()
    rest = resumed(member, answered)

    assert rest.values(so_far=True) == [f"Part {number}a" for number in range(1, 9)]
    assert len(readings(model)) == len(model.requests) == 7
    assert "gone" not in rest.text
    with pytest.raises(Refusal, match="latest answer"):
        resume(member=member, run_id=answered.run.pk)
    with pytest.raises(Refusal, match="has failed"):
        resume(member=member, run_id=rest.run.pk)


def test_a_small_extraction_fails_if_the_server_takes_none_of_its_documents(member, model):
    make_collection(member, invoices(2))
    model.respond = lambda request: scripted()(request) if request.tools else server_error()
    answered = Chat.of(member).ask()
    assert answered.run.state == "failed"
    model.respond = scripted()
    assert resumed(member, answered).values() == ["Part 1a", "Part 2a"]


def test_the_button_and_rest_resume_an_extraction_that_had_no_plan_yet(member, model, client):
    make_collection(member, invoices(1))
    model.queue(unauthorized(), unauthorized())
    chat = Chat.of(member)
    first = chat.ask().run
    client.force_login(member.user)
    button = reverse("chat:resume", args=[first.pk])
    assert button in client.get(reverse("chat:thread", args=[chat.thread.pk])).text

    client.post(button)
    drain()
    reply = client.post(reverse("api:answers-resume", args=[Message.objects.latest("pk").run_id])).json()
    drain()

    assert Answered(Message.objects.get(run=reply["id"])).values() == ["Part 1a"]
    assert Message.objects.count() == 3


def test_a_loop_ends_when_its_model_is_unreachable_and_repeats_no_inner_step(member, model, monkeypatch):
    model.queue({"entries": list("abcd")})
    model.respond = echo
    loop = list_loop(ai("one", "First."), ai("two", "Second."), parallelism=2)
    answered = workflow_chat(member, listing(), loop).send("Go")
    while not Item.objects.filter(state="done").exists():
        step()
    assert Result.objects.filter(item__label="b", state="done").exists()
    with ModelServer() as closed:
        monkeypatch.setenv("OPENAI_BASE_URL", closed.url)
    drain()
    assert answered.run.state == "failed"
    assert "cannot be reached" in answered.run.error
    assert [line.state for line in items_in(answered).values()] == ["done", "failed", "failed", "failed"]

    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    assert resumed(member, answered).run.state == "done"

    assert answered.prose == "\n\n".join(f"## {item}\n\nSecond {item}" for item in "abcd")
    asked = sorted(map(echo, model.requests[1:]))
    assert asked == [f"{inner} {item}" for inner in ("First", "Second") for item in "abcd"]


def test_items_that_fail_in_a_row_end_the_run_but_cannot_block_it_for_good(member, model):
    model.queue({"entries": [*(f"bad {number}" for number in range(IN_A_ROW)), "good", "fine"]})
    model.respond = lambda request: unauthorized() if "bad" in (item_in(request) or "") else echo(request)
    answered = workflow_chat(member, listing(), list_loop(parallelism=1)).ask("Go")
    assert (answered.run.state, len(model.requests)) == ("failed", 1 + IN_A_ROW)

    assert resumed(member, answered).run.state == "done"
    assert "First fine" in answered.prose


@pytest.mark.parametrize(("stays_down", "state"), [(True, "failed"), (False, "done")])
def test_a_loops_last_item_ends_the_run_only_if_the_server_stays_down(member, model, stays_down, state):
    model.queue({"entries": ["a", "b"]}, "First a")
    model.respond = lambda request: server_error() if stays_down or item_in(request) == "b" else "OK"
    answered = workflow_chat(member, listing(), list_loop(parallelism=1)).ask("Go")
    assert (answered.run.state, "has a fault" in answered.run.error) == (state, stays_down)
    assert [line.state for line in items_in(answered).values()] == ["done", "failed"]
    if stays_down:
        model.respond = lambda request: f"Late {item_in(request)}"
        assert resumed(member, answered).prose == "## a\n\nFirst a\n\n## b\n\nLate b"


def test_a_workflow_goes_on_at_the_step_that_failed(member, model):
    model.queue("One.", unauthorized(), "Two.")
    answered = workflow_chat(member, ai("one"), ai("two")).ask("Go")
    assert answered.run.state == "failed"
    assert (resumed(member, answered).prose, answered.run.error, len(model.requests)) == ("Two.", "", 3)


def test_an_extraction_that_fails_in_its_sample_is_resumed_with_every_document(member, model):
    make_collection(member, invoices(5))
    model.respond = lambda request: scripted()(request) if request.tools else server_error()
    answered = Chat.of(member).ask()
    assert answered.run.state == "failed"
    model.respond = scripted()
    assert resumed(member, answered).values(so_far=True) == [f"Part {number}a" for number in range(1, 6)]
