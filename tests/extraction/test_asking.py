"""From a request to a table, with and without a model."""

import re
from collections import Counter

import pytest

from agents.blueprints import blueprints
from agents.profiles import add_profile
from extraction.blueprint import start_extraction
from extraction.pipeline.visible_rows import findings_of
from jobs.runs import locked
from knowledge.models import SeenDocument
from knowledge.scope import Scope
from ops.demo.samples import all_samples
from tenants.errors import NotAvailable
from tests.support.asking import LINES, Chat, invoice, invoices, readings, scripted, select
from tests.support.factories import as_files, drain, make_collection
from tests.support.model_server import call, calls
from tests.support.reading_model import ScriptedReader

FLAGSHIP = "Finde alle Rechnungspositionen zu Hardware auf den Rechnungen 2025 von Acme"


def _acme_2025():
    invoices = [sample for sample in all_samples() if "seller" in sample.fields and not sample.password]
    return [
        s for s in invoices if "acme" in s.fields["seller"].lower() and s.fields["date"].startswith("2025")
    ]


@pytest.fixture
def samples(member):
    """All of Acme's, the locked invoice, the contracts, and some of the rest, which take long to import."""
    chosen = [
        s
        for n, s in enumerate(all_samples())
        if re.search("acme|contracts", s.path) or s.password or n % 8 == 0
    ]
    return make_collection(member, {sample.path: sample.data for sample in chosen})


def _amounts(answer, column):
    return Counter(
        (row.entry.document.path, row.record.cells[column].value) for row in answer.findings.rows()
    )


def test_without_a_model_the_flagship_request_keeps_every_line_as_uncertain_and_the_examples_work(
    member, samples
):
    answer = Chat.of(member).ask(FLAGSHIP)

    amount = next(column.name for column in answer.findings.plan.columns if column.name == "Betrag")
    assert _amounts(answer, amount) == Counter(
        (s.path, row["amount"]) for s in _acme_2025() for row in s.rows
    )
    assert {row.record.match for row in answer.findings.rows()} == {"uncertain"}
    assert "Hardware" not in [column.name for column in answer.findings.plan.columns]
    locked_file = next(sample.path for sample in all_samples() if sample.password)
    assert answer.states[locked_file] == "failed"
    assert "kein Modell" in answer.text
    assert "Hardware" in answer.text
    assert locked_file in answer.text
    assert ".pdf" not in answer.prose

    for example in blueprints["knowledge-extraction"].examples:
        assert next(Chat.of(member).ask(str(example)).findings.rows(), None), example


def test_with_a_model_the_flagship_request_gives_the_hardware_lines_alone(member, samples, model):
    hardware = {row["description"][:20] for sample in _acme_2025() for row in sample.rows if row["hardware"]}

    def reader(request):
        headers = (
            ("Description", "Net amount (EUR)")
            if "Net amount" in request.text
            else ("Bezeichnung", "Gesamtpreis")
        )
        return ScriptedReader(
            columns=dict(zip(("bezeichnung", "betrag"), headers, strict=True)),
            verdict=lambda line: "yes" if any(words in line for words in hardware) else "no",
        )(request)

    plan = {
        "years": [2025],
        "terms": ["Acme"],
        "folders": ["invoices"],
        "columns": [{"name": "Bezeichnung"}, {"name": "Betrag", "type": "number"}],
        "row_conditions": [{"text": "Hardware"}],
    }
    model.respond = scripted(reader, **plan)
    model.queue(select(**plan), "OK")

    answer = Chat.of(member).ask(FLAGSHIP)

    wanted = Counter((s.path, row["amount"]) for s in _acme_2025() for row in s.rows if row["hardware"])
    assert _amounts(answer, "Betrag") == wanted
    assert sum(bool(request.tools) for request in model.requests) == 2
    assert "documents are selected" in model.requests[1].text
    assert "kein Modell" not in answer.text


def test_a_new_tenant_does_not_have_the_blueprint(member):
    with pytest.raises(NotAvailable, match="not enabled"):
        add_profile(actor=None, slug="tables", template="document-tables")


def test_each_step_has_its_line(member, model):
    make_collection(member, {"a/01.md": invoice("Desk", "Lamp"), "a/02.md": "Nothing here."})
    model.queue(
        calls(("list_paths", {"folder": "a"}), ("search_terms", {"terms": ["ACME"]})),
        call("read_document", path="a/01.md"),
    )

    answer = Chat.of(member).ask()

    assert answer.lines[:4] == [
        "Listed the paths of 2 documents",
        "Searched for ACME: 1 document",
        "Looked into a/01.md",
        "Selected 2 of 2 documents",
    ]
    assert answer.lines[4].startswith("2 documents · Columns: Description, Amount · Expected time: about")
    assert answer.lines[5:] == ["1 of 2 · 01.md: 2 rows", "2 of 2 · 02.md: no rows"]
    assert "Seller: Acme GmbH" in model.requests[2].text
    assert answer.summary.counts == "2 documents read (1 without rows) · 2 rows"
    assert answer.listed("No rows from") == {"a/02.md": "A model read it."}
    assert SeenDocument.objects.filter(run=answer.run).count() == 2


def test_the_model_may_revise_its_selection(member, model):
    make_collection(member, {"a.md": invoice("Desk"), "b.md": invoice("Lamp", seller="Borealis AG")})
    model.queue(select(terms=["Acme Holding"]), select(terms=["Acme"]), "OK")

    answer = Chat.of(member).ask()

    assert "0 of 2 documents are selected" in model.requests[1].text
    assert "Example: a.md" in model.requests[2].text
    assert answer.values() == ["Desk"]


def test_the_same_request_gives_the_same_prompt_with_the_instructions_after_the_built_in_ones(member, model):
    make_collection(member, invoices(2))

    for _ in range(2):
        Chat.of(member, instructions="Answer tersely.").ask()

    first, second = (request.text for request in model.requests if request.tools)
    assert first == second
    assert first.index("Never answer a question") < first.index("Answer tersely.")
    assert "(top level): 2, such as 01.md" in first
    assert all("Answer tersely." in request.text for request in readings(model))


def test_fixed_columns_keep_their_names_and_order_whatever_the_model_makes_of_them(member, model):
    make_collection(member, invoices(1))

    answer = Chat.of(member).ask(options={"columns": ["AMOUNT", "Colour", "Description"]})

    columns = [(column.name, column.type) for column in answer.findings.plan.columns]
    assert columns == [("AMOUNT", "number"), ("Colour", "text"), ("Description", "text")]


@pytest.mark.parametrize("request_text", ["Hello!", "Reconcile the invoices with the delivery notes"])
def test_without_a_model_a_greeting_or_a_reconciliation_starts_no_extraction(member, request_text):
    make_collection(member, invoices(1))

    answer = Chat.of(member).ask(request_text)

    assert answer.findings is None
    assert ("a table for each side" in answer.prose) == ("Reconcile" in request_text)


def test_a_model_declines_in_words_and_offers_a_table_for_each_side(member, model):
    make_collection(member, invoices(1))
    model.queue(
        "Hello to you.",
        call("reply", text="I read each alone.", suggestions=["All contracts", "All policies"]),
    )
    chat = Chat.of(member)

    assert chat.ask("Hello!").prose == "Hello to you."
    declined = chat.ask("Reconcile the contracts with the policies")

    assert (declined.prose, declined.offers) == ("I read each alone.", ["All contracts", "All policies"])
    assert not readings(model)


def test_a_model_that_answers_from_its_head_is_not_believed(member, model):
    make_collection(member, invoices(1))
    model.queue("There is one desk for 99 EUR.")

    answer = Chat.of(member).ask()

    assert answer.values() == ["Part 1a"]
    assert "99" not in answer.text
    assert "The request was planned by rules." in answer.text


def test_an_empty_scope_says_so_and_calls_no_model(member, model):
    answer = Chat.of(member).ask()

    assert "no documents here that you can read" in answer.prose
    assert not model.requests


def test_a_request_with_files_attached_is_about_them_and_says_what_it_left_out(member):
    make_collection(member, invoices(2))

    answer = Chat.of(member).ask(files=as_files({"new.md": invoice("Desk")}))

    assert answer.values() == ["Desk"]
    assert "left out 2: 2 besides the attached files." in answer.text


def test_another_run_can_start_an_extraction_as_its_child(member):
    make_collection(member, invoices(2))
    parent = Chat.of(member).send("Hello").run

    with locked(parent.pk) as run:
        child = start_extraction(parent=run, request=LINES, columns=["Description"])
    drain()

    rows = findings_of(child.pk, Scope.for_member(member)).rows()
    assert [row.record.cells["Description"].value for row in rows] == ["Part 1a", "Part 2a"]
