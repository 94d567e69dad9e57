"""A model server that is slow, refuses, cuts off, garbles or is down; a run that is stopped."""

import pytest

from extraction.models import Row, WindowRead
from jobs.runs import stop_run
from tests.support.asking import Chat, invoices, readings, scripted
from tests.support.factories import drain, make_collection, step
from tests.support.model_server import (
    ModelServer,
    cut_off,
    drop,
    error,
    garbled,
    rate_limited,
    server_error,
    slow,
    too_long,
    unauthorized,
)
from tests.support.reading_model import ScriptedReader

PARTS = [f"Part {number}a" for number in range(1, 4)]
PROSE = ScriptedReader(rows=r"(?P<description>Item\d+) costs (?P<amount>[0-9.]+\d)")
ITEMS = [f"Item{number}" for number in range(80)]
LONG = "\n\n".join(f"{item} costs 10.00 in this month. " + "Words that say nothing. " * 20 for item in ITEMS)


def failing_on(words, fault):
    usual = scripted()
    return lambda request: fault if words in request.text else usual(request)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (server_error(), "has a fault"),
        (garbled(), "could not be read"),
        (drop(), "broke off"),
        ("I would rather not.", "required form"),
        ({}, "required form"),
        (cut_off({"rows": [{"first_line": 1}]}), "cut off"),
        (too_long(), "too long"),
        (error(400), "refused the request"),
    ],
)
def test_a_document_that_the_model_fails_on_harms_no_other_and_can_be_retried(member, model, fault, reason):
    make_collection(member, {path: text.partition("Net total")[0] for path, text in invoices(3).items()})
    model.respond = failing_on("Part 2a", fault)
    chat = Chat.of(member)

    answer = chat.ask()

    assert answer.states == {"01.md": "rows", "02.md": "failed", "03.md": "rows"}
    assert reason in answer.listed("Could not be read")["02.md"]
    model.reset()
    model.respond = scripted()
    assert chat.ask(answer.offers[0]).values() == PARTS
    assert len(model.requests) == 1
    assert answer.states["02.md"] == "failed"


def test_passing_faults_and_slow_replies_change_nothing(member, model):
    make_collection(member, invoices(3))
    usual = scripted()
    model.queue(
        rate_limited(60), usual, server_error(), garbled(), lambda r: slow(usual(r), 0.2), "{", drop()
    )

    assert Chat.of(member).ask().values() == PARTS


@pytest.mark.parametrize(
    ("fault", "reason", "most"), [(unauthorized(), "API key", 1), (server_error(), "fault", 60)]
)
def test_a_server_that_takes_no_document_ends_the_run_early_and_it_can_go_on(
    member, model, fault, reason, most
):
    make_collection(member, invoices(12))
    model.respond = lambda request: scripted()(request) if request.tools else fault
    chat = Chat.of(member, minutes_per_answer=0)

    answer = chat.ask()

    assert answer.run.state == "failed"
    assert reason in answer.run.error
    assert len(model.requests) <= 1 + most
    assert "Not read yet" in answer.text
    model.respond = scripted()
    chat.ask("continue")
    chat.ask("retry")
    assert len(answer.values(so_far=True)) == 12


def test_a_server_that_cannot_be_reached_ends_the_run_after_a_second_try(member, model, monkeypatch):
    make_collection(member, invoices(3))
    with ModelServer() as closed:
        pass
    monkeypatch.setenv("OPENAI_BASE_URL", closed.url)

    answer = Chat.of(member).ask()

    assert (answer.run.state, answer.findings) == ("failed", None)
    assert "cannot be reached" in answer.run.error
    assert max(answer.run.jobs.values_list("attempts", flat=True)) == 2


def test_a_stopped_run_keeps_what_it_found_and_continues_with_the_rest(member):
    make_collection(member, invoices(3))
    chat = Chat.of(member)
    answer = chat.send()
    while not Row.objects.exists():
        step()

    stop_run(answer.run)
    drain()

    assert answer.values() == PARTS[:1]
    assert "not complete" in answer.prose
    assert "Not read yet: 2 documents." in answer.text
    rest = chat.ask(answer.offers[0])
    assert (rest.values(), rest.values(so_far=True)) == (PARTS[1:], PARTS)
    assert "gone" not in answer.text + rest.text


def test_each_window_of_a_long_document_is_a_job_and_is_read_once_across_a_stop(member, model):
    make_collection(member, {"long.txt": LONG})
    model.respond = scripted(PROSE)
    chat = Chat.of(member)
    stopped = chat.send()
    while not readings(model):
        step()
    windows = stopped.run.jobs.filter(kind="extraction.read_window").count()

    stop_run(stopped.run)
    answer = chat.ask("continue")

    assert answer.values() == ITEMS
    assert len(readings(model)) == windows > 2
    assert not WindowRead.objects.exists()


def test_one_failed_window_fails_its_document_rather_than_lose_rows(member, model):
    make_collection(member, {"long.txt": LONG, "short.txt": "Item0 costs 1.00"})
    model.respond = lambda request: "no" if "Item79 " in request.text else scripted(PROSE)(request)

    answer = Chat.of(member).ask()

    assert answer.states == {"long.txt": "failed", "short.txt": "rows"}
    assert answer.values() == ["Item0"]
    assert not WindowRead.objects.exists()
