"""Short documents are read many to a job."""

import pytest
from django.db.models import F

from extraction.models import KeptReading, Row
from extraction.pipeline import read_jobs, reading_json, rule_batches, rule_reading
from extraction.plan import Column, Condition, Plan
from host.limited import ChildDied
from jobs import work
from jobs.models import Job
from parsing.child_process import parse
from parsing.serialization import unpack
from tests.support.asking import Chat, invoice, invoices, readings, scripted
from tests.support.factories import drain, make_collection, step
from tests.support.reading_model import ScriptedReader

PARTS = [f"Part {number}a" for number in range(1, 65)]


@pytest.fixture
def chat(member):
    make_collection(member, invoices(64))
    return Chat.of(member)


def test_they_share_jobs_and_events_and_a_bad_one_fails_alone(chat, monkeypatch):
    def failing(document, plan, usual=rule_reading.read_document, **options):
        if "Part 11a" in document.text:
            raise ValueError
        return usual(document, plan, **options)

    monkeypatch.setattr(rule_reading, "read_document", failing)
    monkeypatch.setattr(work, "BATCH_SECONDS", 1000)

    answer = chat.ask()

    assert answer.values() == [part for part in PARTS if part != "Part 11a"]
    assert answer.states["11.md"] == "failed"
    assert answer.run.jobs.filter(kind=read_jobs.READ_BUILTIN).count() == 9
    events = answer.run.events.filter(kind="document_extracted").order_by("number")
    assert (len(events), events.last().data["done"]) == (9, 64)


def test_a_job_passes_on_what_is_left_after_its_time_or_after_its_worker_died(chat, monkeypatch):
    monkeypatch.setattr(work, "BATCH_SECONDS", 0)
    answer, jobs = chat.send(), Job.objects.filter(kind=read_jobs.READ_BUILTIN)
    while not jobs.exists():
        step()
    jobs.filter(pk=jobs.earliest("pk").pk).update(attempts=F("attempts") + 1)

    step()
    assert (answer.values(), jobs.count()) == ([], 16)
    step()
    assert (answer.values(), jobs.count()) == (["Part 9a"], 18)
    drain()
    assert answer.values() == PARTS


def test_a_long_list_is_cached_compressed_and_gives_the_same_rows_again(chat, monkeypatch):
    monkeypatch.setattr(reading_json, "MOST_PLAIN_RECORDS", 0)
    monkeypatch.setattr(reading_json, "_LINES_AT_ONCE", 1)
    rows = Row.objects.order_by("entry__position", "number").values_list("record_data", "entry__reading_data")
    expected = list(rows.filter(answer__run=chat.ask().run))
    assert len(expected) == len(PARTS)
    assert not KeptReading.objects.filter(packed_records=None).exists()
    monkeypatch.setattr(rule_batches.RuleBatch, "read", None)

    assert list(rows.filter(answer__run=chat.ask().run)) == expected


@pytest.mark.parametrize("needs_embedder", [False, True])
def test_child_processes_read_what_the_worker_would(chat, monkeypatch, needs_embedder):
    def in_child(*arguments, usual=rule_batches.run_limited, **limits):
        calls.append(usual(*arguments, **limits))
        return None if needs_embedder else calls[-1]

    calls, rows = [], Row.objects.order_by("entry__position").values_list("record_data", flat=True)
    expected = list(rows.filter(answer__run=chat.ask().run))
    KeptReading.objects.all().delete()
    monkeypatch.setattr(rule_batches, "WORTH_A_CHILD", 0)
    monkeypatch.setattr(rule_batches, "run_limited", in_child)

    assert list(rows.filter(answer__run=chat.ask().run)) == expected
    assert [len(reading.records) for reading in calls] == [1] * len(PARTS)


def test_a_child_leaves_a_topic_to_the_worker_if_that_has_an_embedding_model(tmp_path):
    (path := tmp_path / "a.md").write_text(invoice("Desk"))
    packed = parse(str(path), path.name).packed
    lines = Plan(unit="record", record="invoice line", columns=[Column(name="Description")])
    topic = Condition(text="furniture", operator="about", values=["furniture"])
    on_topic = lines.model_copy(update={"row_conditions": [topic]}).model_dump_json()

    assert rule_reading.read_packed(packed, on_topic, True) is None
    assert len(rule_reading.read_packed(packed, on_topic, False).records) == 1
    assert len(rule_reading.read_packed(packed, lines.model_dump_json(), True).records) == 1


def test_a_document_that_kills_the_child_fails_alone(chat, monkeypatch):
    def in_child(_target, packed, *arguments, **_limits):
        if "Part 11a" in unpack(packed).text:
            raise ChildDied
        return rule_reading.read_packed(packed, *arguments)

    monkeypatch.setattr(rule_batches, "WORTH_A_CHILD", 0)
    monkeypatch.setattr(rule_batches, "run_limited", in_child)

    answer = chat.ask()

    assert answer.values() == [part for part in PARTS if part != "Part 11a"]
    assert answer.states["11.md"] == "failed"


@pytest.mark.parametrize("worth_a_child", [0, 1000])
def test_with_a_model_only_what_the_rules_do_not_prove_gets_a_job_of_its_own(
    member, model, monkeypatch, worth_a_child
):
    monkeypatch.setattr(rule_batches, "WORTH_A_CHILD", worth_a_child)
    make_collection(member, invoices(64) | {"prose.md": "Chair costs 5.00"})
    model.respond = ScriptedReader(rows=r"(?P<description>Chair) costs (?P<amount>[0-9.]+)")
    chat = Chat.of(member)

    answer = chat.ask()

    assert answer.values() == [*PARTS, "Chair"]
    # The first three are the sample that tells the pace.
    assert (answer.run.jobs.filter(kind=read_jobs.READ).count(), len(readings(model))) == (4, 1)
    assert set(chat.ask().run.jobs.values_list("kind", flat=True)).isdisjoint(
        [read_jobs.SETTLE, read_jobs.READ]
    )


def test_a_model_still_judges_a_topic_in_many_proved_documents(chat, model):
    model.respond = scripted()

    answer = chat.ask()

    assert answer.values() == PARTS
    assert len(readings(model)) == len(PARTS)


def test_the_model_gets_the_documents_on_which_the_first_look_fails(chat, model, monkeypatch):
    monkeypatch.setattr(rule_batches, "settled_reading", None)
    monkeypatch.setattr(work, "MOST_ATTEMPTS", 1)

    assert chat.ask().values() == PARTS
