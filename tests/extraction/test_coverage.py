"""What is selected, what is left out, and how an answer accounts for both."""

import pytest

from extraction.models import Entry, KeptReading, OwnYear, Row
from extraction.planning import years
from extraction.planning.years import years_in_path
from knowledge.documents import delete_document
from knowledge.imports import import_files
from knowledge.models import Role
from knowledge.sharing import grant, revoke
from tests.support.asking import LINES, Chat, invoice, invoices, readings, scripted, select
from tests.support.factories import as_files, document_at, drain, make_collection, make_member, step
from tests.support.model_server import call, calls
from tests.support.reading_model import ScriptedReader


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("2025/acme/RE-2024-7.pdf", [2025]),
        ("archive 2019/2021/a.pdf", [2021]),
        ("scan_20250317.pdf", [2025]),
        ("2023-2024/a.pdf", [2023, 2024]),
        ("a/120251.pdf", []),
        ("a/9f2019ab77c0.pdf", []),
    ],
)
def test_the_year_in_a_path(path, expected):
    assert years_in_path(path) == expected


def test_a_year_is_that_of_the_own_date_then_of_the_path_and_an_undated_document_stays(member, monkeypatch):
    files = {
        "2024/misfiled.md": invoice("Misfiled", date="26.10.25"),
        "2025/old.md": invoice("Old", date="2024-12-30") + "\n© 2025 Acme",
        "2025/by-path.md": invoice("By path", date=None),
        "2024/by-path.md": invoice("Other path", date=None),
        "undated.md": invoice("Undated", date=None),
    }
    make_collection(member, files)

    answer = Chat.of(member).ask(f"{LINES} from 2025")

    assert answer.values() == ["Misfiled", "By path", "Undated"]
    assert [row.record.match for row in answer.findings.rows()][::2] == ["yes", "uncertain"]
    assert (
        "In scope: 5 documents that you can read. "
        "The selection left out 2: 2 outside the chosen years (2025)." in answer.text
    )
    monkeypatch.setattr(years, "split_parts", None)
    assert Chat.of(member).ask(f"{LINES} from 2024").values() == ["Other path", "Old", "Undated"]


def test_the_left_out_documents_can_be_read_too_and_only_a_contradiction_skips_one(member, model):
    files = {
        "in/a.md": invoice("Desk"),
        "in/b.md": invoice("Lamp", seller="A.C.M.E."),
        "in/c.md": invoice("Sofa", seller="Borealis AG"),
        "out/d.md": invoice("Shelf"),
    }
    make_collection(member, files)
    reader = ScriptedReader(
        columns={"description": "Description", "amount": "Amount"},
        condition=lambda lines: next(
            ("no" if "Borealis" in line.text else "yes", line.text) for line in lines if "Seller" in line.text
        ),
    )
    model.respond = scripted(reader, folders=["in"], terms=["Acme"])
    chat = Chat.of(member)

    first = chat.ask()
    assert first.values() == ["Desk"]
    assert "left out 3: 1 outside the chosen folders (in), 2 for lack of a term (Acme)." in first.text
    assert first.offers == ["Read the left-out documents too"]
    model.reset()
    second = chat.ask(first.offers[0])

    assert second.values() == ["Desk", "Lamp", "Shelf"]
    assert "Borealis" in second.listed("Skipped")["in/c.md"]
    assert "None was left out." in second.text
    assert not any("Desk" in request.text or request.tools for request in model.requests)
    assert first.offers == []
    assert chat.ask("Once more, please, with the same columns").values() == ["Desk", "Lamp", "Shelf"]


def test_a_note_that_every_document_has_is_said_once(member):
    make_collection(member, invoices(3))

    answer = Chat.of(member).ask(options={"columns": ["Description", "Colour"]})

    assert answer.text.count("No value was found for: Colour.") == 1
    assert answer.summary.lists == []


def test_documents_that_failed_at_import_or_are_still_importing_are_named_whatever_the_terms(member):
    collection = make_collection(member, {"a.md": invoice("Desk"), "broken.pdf": b"%PDF-1.7 nothing"})
    late = import_files(actor=member, collection=collection, files=as_files({"late.md": invoice("Lamp")}))
    late.runs[0].jobs.update(queue="held")
    chat = Chat.of(member)

    answer = chat.ask(f"{LINES} from Acme")

    assert answer.states == {"a.md": "rows", "broken.pdf": "failed", "late.md": "skipped"}
    assert "damaged" in answer.listed("Could not be read")["broken.pdf"]
    assert list(answer.listed("Still being imported")) == ["late.md"]
    late.runs[0].jobs.update(queue="cpu")
    drain()
    assert chat.ask("retry the failed files").values() == ["Desk", "Lamp"]


def test_a_reference_narrows_the_scope_also_for_follow_ups(member):
    make_collection(member, {"a.md": invoice("Desk")}, name="office")
    make_collection(member, {"b.md": invoice("Sofa")}, name="home")
    chat = Chat.of(member)

    answer = chat.ask(f"#Office {LINES}")

    assert answer.values() == ["Desk"]
    assert "In scope: 1 document" in answer.text
    assert chat.ask("add the VAT rate").values() == ["Desk"]


def test_a_forbidden_and_a_missing_reference_are_left_out_in_the_same_words(member, tenant, model):
    make_collection(member, {"a.md": invoice("Desk")}, name="office")
    make_collection(make_member(tenant), {"b.md": invoice("Secret")}, name="board")

    alone = [
        Chat.of(member).ask(f"{LINES} #{name}").prose.replace(name, "X") for name in ("board", "nowhere")
    ]
    assert alone == ["“#X” does not exist, or you have no access to it."] * 2
    assert not model.requests
    both = Chat.of(member).ask(f"{LINES} of invoice #1042 in #office #board")

    assert both.values() == ["Desk"]
    assert "“#board” does not exist, or you have no access to it. It was left out." in both.text
    assert "#1042" in model.requests[0].text


def test_no_tool_and_no_selection_leaves_the_path_filter_or_the_rights(member, tenant, model):
    make_collection(member, {"in/a.md": invoice("Desk"), "payroll/b.md": invoice("Zanzibar")})
    make_collection(make_member(tenant), {"in/c.md": invoice("Zanzibar")}, name="board")
    looking = calls(
        ("list_paths", {}),
        ("list_paths", {"folder": "../**"}),
        ("search_terms", {"terms": ["Zanz"]}),
        ("read_document", {"path": "payroll/b.md"}),
        ("read_document", {"path": "in/c.md", "collection": "board"}),
    )
    model.queue(looking, select(folders=["in", "payroll"]), "OK")

    answer = Chat.of(member, path_filter="in/**").ask()

    assert answer.values() == ["Desk"]
    assert "payroll" not in model.requests[0].text
    assert not any("Zanzibar" in request.text for request in model.requests)
    assert "“payroll” does not exist, or you have no access to it. It was left out." in answer.text


def test_a_past_answer_says_that_a_deleted_or_replaced_document_is_gone_and_keeps_nothing_of_it(member):
    collection = make_collection(member, invoices(3))
    answer = Chat.of(member).ask(f"{LINES} from 2025")

    delete_document(actor=member, document=document_at(collection, "01.md"))
    import_files(actor=member, collection=collection, files=as_files({"02.md": invoice("New")}))
    drain()

    assert answer.values() == ["Part 3a"]
    assert "2 documents of this answer are gone" in answer.text
    assert [table.objects.count() for table in (Entry, Row, KeptReading, OwnYear)] == [1, 1, 1, 1]


def test_a_right_that_is_revoked_in_mid_run_stops_the_reading_and_hides_what_was_read(member, tenant, model):
    owner = make_member(tenant)
    collection = make_collection(owner, invoices(3))
    grant(actor=owner, target=collection, holder=member, role=Role.READER)
    answer = Chat.of(member).send()
    while not readings(model):
        step()

    revoke(actor=owner, target=collection, holder=member)
    drain()

    assert len(readings(model)) == 1
    assert answer.values() == []
    assert "3 documents of this answer are gone" in answer.text
    assert ".md" not in answer.text + "".join(answer.lines)


def test_a_document_that_is_deleted_in_mid_run_is_reported_as_gone(member):
    collection = make_collection(member, invoices(3))
    answer = Chat.of(member).send()
    while not Row.objects.exists():
        step()

    delete_document(actor=member, document=document_at(collection, "02.md"))
    drain()

    assert answer.values() == ["Part 1a", "Part 3a"]
    assert "1 document of this answer is gone" in answer.text


@pytest.mark.parametrize("limit", ["max_decisions", "max_tool_calls"])
def test_a_search_that_ends_without_a_selection_selects_by_folder_and_checks_each_document(
    member, model, limit
):
    make_collection(member, {"in/a.md": invoice("Desk"), "in/b.md": invoice("Lamp", seller="X"), "c.md": "-"})
    wanted = dict(select(folders=["in"], terms=["Acme"], years=[2025]).tool_calls[0][1])
    model.queue(call("list_paths"), call("list_paths"), wanted)

    answer = Chat.of(member, **{limit: 2}).ask()

    assert list(answer.states) == ["in/a.md", "in/b.md"]
    assert [condition.text for condition in answer.findings.plan.document_conditions] == ["2025", "Acme"]
    assert "stopped at its limit, with no selection yet. They were selected by folder" in answer.text


def test_a_search_that_ends_with_a_selection_warns_that_documents_may_be_missing(member, model):
    make_collection(member, invoices(1))
    model.queue(select(terms=["Acme"]), call("list_paths"))

    answer = Chat.of(member, max_decisions=2).ask()

    assert answer.values() == ["Part 1a"]
    assert "documents may be missing" in answer.text


def test_many_documents_are_dated_by_several_jobs(member, monkeypatch):
    monkeypatch.setattr("extraction.pipeline.stages.QUICKLY_DATED", 2)
    files = {f"{year}.md": invoice(f"Desk {year}", date=f"{year + 1}-03-17") for year in range(2020, 2025)}
    make_collection(member, files)

    answer = Chat.of(member).ask("List every line item of 2025 with Description")

    assert answer.values() == ["Desk 2024"]
    dating = answer.run.jobs.filter(kind="extraction.date").order_by("pk")
    assert [len(job.args["documents"]) for job in dating] == [2, 2, 1]


def test_dating_many_documents_is_announced_the_first_time_only(member, monkeypatch):
    monkeypatch.setattr("extraction.pipeline.stages.QUICKLY_DATED", 1)
    make_collection(member, {"a.md": invoice("Desk"), "b.md": invoice("Lamp")})
    chat = Chat.of(member)

    first, second = (chat.ask("List every line item of 2025").lines for _ in range(2))

    assert ["date to select by year" in lines[0] for lines in (first, second)] == [True, False]
