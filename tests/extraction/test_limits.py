"""Each limit of a profile, and the parts in which a large extraction comes."""

import itertools
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction.models import Pace
from extraction.pipeline import creation, entries, read_jobs
from extraction.pipeline.estimates import part_ends
from extraction.settings import ExtractionSettings
from knowledge.documents import delete_document, remove_collection
from providers.endpoints import allow_address
from providers.models import Endpoint
from tenants.isolation import in_tenant
from tests.support.asking import LINES, Chat, invoice, invoices, readings, scripted
from tests.support.factories import document_at, make_collection
from tests.support.model_server import ModelServer
from tests.support.reading_model import ScriptedReader


def parts(*numbers):
    return [f"Part {number}a" for number in numbers]


@pytest.fixture
def slow_model(model, monkeypatch):
    """By the clock that the extraction sees, reading a document takes `seconds`."""
    model.seconds, elapsed, respond = 20, [0.0], model.respond

    def timed(request):
        elapsed[0] += model.seconds * request.text.startswith("You read a document")
        return respond(request)

    model.respond = timed
    for module in (creation, read_jobs, entries):
        monkeypatch.setattr(module, "time", SimpleNamespace(time=lambda: 1000 + elapsed[0]))
    return model


def test_too_many_files_give_a_sample_and_then_parts_that_read_each_document_once(member, model):
    files = {f"{2024 + (int(name[:2]) > 5)}/{name}": text for name, text in invoices(9).items()}
    make_collection(member, {**files, "broken.pdf": b"%PDF-"}, name="bills")
    chat = Chat.of(member, files_per_answer=4)

    offer = chat.ask()

    assert offer.values() == parts(1, 2, 3)
    assert "9 documents match" in offer.prose
    assert "Reading all 9 documents takes about" in offer.text
    assert "The limit of files per answer is 4." in offer.text
    assert (
        offer.listed("By folder")
        == offer.listed("By year in the path")
        == {"2024": "5 documents", "2025": "4 documents"}
    )
    assert offer.listed("By collection") == {"bills": "9 documents"}
    assert offer.offers == ["continue", "Run everything in the background", "Only 2025", "Only 2024"]

    first, second = chat.ask("continue"), chat.ask("Weiter!")
    assert (first.prose, first.values()) == ("Part 1 of 3: documents 1–4 of 9", parts(1, 2, 3, 4))
    assert (second.prose, second.values()) == ("Teil 2 von 3: Dokumente 5–8 von 9", parts(5, 6, 7, 8))
    assert "Schreiben Sie „weiter“" in second.text
    last = chat.ask(second.offers[0].replace("weiter", "go on"))

    assert (last.prose, last.values()) == ("Part 3 of 3: documents 9–9 of 9", parts(9))
    assert "In all: 9 documents read, 9 rows, 1 not readable." in last.text
    assert last.values(so_far=True) == parts(*range(1, 10))
    assert offer.values() == parts(1, 2, 3)
    assert len(readings(model)) == 9
    assert sum(bool(request.tools) for request in model.requests) == 1
    assert "nothing left to continue" in chat.ask("continue").prose


@pytest.mark.parametrize("narrowing", ["Only the folder “in/b c”", "Only #second"])
def test_an_offer_can_be_narrowed_to_a_folder_or_a_collection(member, narrowing):
    make_collection(member, {"in/a/1.md": invoice("Desk"), "in/a/2.md": invoice("Lamp")})
    make_collection(member, {"in/b c/3.md": invoice("Sofa")}, name="second")
    chat = Chat.of(member, files_per_answer=2)

    assert chat.ask().offers[2:] == ["Only the folder “in/a”", "Only the folder “in/b c”"]
    assert chat.ask(narrowing).values() == ["Sofa"]


def test_exactly_as_many_files_as_the_limit_come_in_one_answer(member):
    make_collection(member, invoices(4))

    assert Chat.of(member, files_per_answer=4).ask().values() == parts(1, 2, 3, 4)


def test_everything_can_be_run_at_once(member):
    make_collection(member, invoices(5))
    chat = Chat.of(member, files_per_answer=2)

    answer = chat.ask(chat.ask().offers[1])

    assert answer.values() == parts(1, 2, 3, 4, 5)
    assert "in the background" in answer.lines[0]
    assert answer.offers == []


def test_the_samples_speed_decides_whether_the_minutes_suffice_and_how_long_a_part_is(member, slow_model):
    make_collection(member, invoices(7))
    chat = Chat.of(member, minutes_per_answer=1.5, concurrent_calls=1)

    offer = chat.ask()

    assert offer.values() == parts(1, 2, 3)
    assert "takes about 2 minutes.\nThe limit of minutes per answer is 1.5." in offer.text
    assert chat.ask("continue").prose == "Part 1 of 2: documents 1–4 of 7"
    assert Pace.objects.get().seconds == 20


def test_an_answer_that_turns_out_slower_than_measured_stops_at_its_minutes_and_can_go_on(member, slow_model):
    collection = make_collection(member, {"first.md": invoice("Desk")})
    slow_model.seconds = 1
    Chat.of(member).ask()
    remove_collection(collection)
    make_collection(member, invoices(4))
    slow_model.seconds = 40
    chat = Chat.of(member, minutes_per_answer=1)

    answer = chat.ask()

    assert answer.values() == parts(1, 2)
    assert "The limit of minutes per answer (1) was reached. Not read yet: 2 documents." in answer.text
    assert chat.ask("continue").values() == parts(3, 4)


def test_more_than_the_most_matching_documents_offers_only_narrowing(member, model):
    years = [2023, 2024, 2024, 2025]
    make_collection(
        member, {f"{y}/{n}.md": invoice(f"Of {y}", date=f"{y}-01-02") for n, y in enumerate(years)}
    )
    chat = Chat.of(member, max_matching_documents=3)

    answer = chat.ask()

    assert answer.prose.startswith("More than 3 documents match.")
    assert answer.findings is None
    assert answer.listed("By folder") == answer.listed("By year in the path") == {"2023": "", "2024": ""}
    assert answer.offers == ["Only 2024", "Only 2023"]
    assert chat.ask("continue").prose == answer.prose
    assert not readings(model)
    model.respond = scripted(years=[2024])
    assert chat.ask("Only 2024").values() == ["Of 2024"] * 2


def test_rows_over_the_limit_come_first_on_continue_and_downloads_hold_them_at_once(member):
    make_collection(member, invoices(5, rows=3))
    chat = Chat.of(member, files_per_answer=3, rows_per_answer=4)
    everything = [f"Part {number}{letter}" for number in range(1, 6) for letter in "abc"]
    chat.ask()

    first = chat.ask("continue")
    assert first.values(so_far=True) == everything[:9]
    assert "The limit of rows in the table is 4. Not shown yet: 5 rows." in first.text
    answers = [first, *(chat.ask("continue") for _ in range(3))]

    assert [answer.values() for answer in answers] == [everything[n : n + 4] for n in range(0, 15, 4)]
    assert [answer.prose[:11] for answer in answers] == [
        "Part 1 of 2",
        "Here are th",
        "Part 2 of 2",
        "Here are th",
    ]
    assert answers[-1].offers == []


def test_a_document_that_is_deleted_before_its_part_is_reported_and_the_parts_stay(member):
    collection = make_collection(member, invoices(5))
    chat = Chat.of(member, files_per_answer=2)
    chat.ask(), chat.ask("continue")

    delete_document(actor=member, document=document_at(collection, "04.md"))
    second = chat.ask("continue")

    assert (second.prose, second.values()) == ("Part 2 of 3: documents 3–4 of 5", parts(3))
    assert "1 document of this answer is gone" in second.text


def test_a_new_request_replaces_the_unfinished_extraction_and_a_greeting_does_not(member):
    make_collection(member, {**invoices(4), "z.md": invoice("Sofa", seller="Borealis AG")})
    chat = Chat.of(member, files_per_answer=2)
    chat.ask(), chat.ask("Thank you")

    assert chat.ask("continue").values() == parts(1, 2)
    assert chat.ask(f"{LINES} from Borealis").values() == ["Sofa"]
    assert "nothing left to continue" in chat.ask("continue").prose


def test_an_extraction_ends_with_a_notice_when_one_of_its_collections_is_lost(member):
    make_collection(member, invoices(3))
    lost = make_collection(member, {"z.md": invoice("Sofa")})
    chat = Chat.of(member, files_per_answer=2)
    chat.ask()

    remove_collection(lost)

    assert "one of its collections is no longer available" in chat.ask("continue").prose
    assert "no table in this chat" in chat.ask("continue").prose


def test_a_document_over_the_longest_is_partly_read_and_can_be_read_in_full(member, model):
    names = ["".join(letters).title() for letters in itertools.product("abcd", "efghijklmn")]
    text = "\n\n".join(
        f"{name} costs 10.00 in this month. " + "Words that say nothing. " * 20 for name in names
    )
    make_collection(member, {"long.txt": text, "short.txt": "Desk costs 5.00"})
    model.respond = scripted(ScriptedReader(rows=r"(?P<description>[A-Z][a-z]+) costs (?P<amount>[0-9.]+\d)"))
    chat = Chat.of(member, full_read_characters=4000)

    partly = chat.ask()
    assert list(partly.listed("Partly read (rows may be missing)")) == ["long.txt"]
    assert 1 < len(partly.values()) < len(names)
    assert partly.offers == ["Read the partly read documents in full"]
    whole = chat.ask("Read long.txt in full")

    assert whole.values() == [*names, "Desk"]
    assert whole.offers == []
    assert sum("Desk" in request.text for request in readings(model)) == 1


def test_the_extraction_model_reads_and_the_main_model_plans(member, model):
    make_collection(member, invoices(2))
    with ModelServer(respond=scripted()) as other:
        with in_tenant(None):
            allow_address(actor=None, pattern=other.url)
        endpoint = Endpoint.objects.create(tenant=member.tenant, name="Reader", base_url=other.url, model="r")
        answer = Chat.of(member, extraction_model=endpoint.pk).ask()

    assert answer.values() == parts(1, 2)
    assert (len(model.requests), len(readings(other))) == (1, 2)


@settings(derandomize=True, max_examples=60, database=None)
@given(st.lists(st.floats(1, 50), min_size=1, max_size=40), st.integers(1, 9), st.integers(1, 4))
def test_each_part_holds_as_many_documents_as_fit_both_limits(weights, files, lanes):
    ends = part_ends(weights, 6, lanes, ExtractionSettings(files_per_answer=files, minutes_per_answer=1))

    def fits(part):
        return len(part) <= files and sum(part) <= 10 * lanes

    assert ends[-1] == len(weights)
    for start, end in itertools.pairwise([0, *ends]):
        assert end - start == 1 or (end > start and fits(weights[start:end]))
        assert end == len(weights) or not fits(weights[start : end + 1])
