"""Follow-ups, and the work that kept readings and layouts save."""

import pytest
from django.utils import translation
from django.utils.translation import gettext

from extraction.planning.commands import command_in
from knowledge.imports import import_files
from tenants.isolation import in_tenant
from tests.support.asking import COLUMNS, LINES, Chat, invoice, invoices, readings, scripted
from tests.support.factories import as_files, drain, make_collection, make_member, make_tenant
from tests.support.model_server import call

OFFERS = {
    "continue": "continue",
    "Run everything in the background": "everything",
    "Retry the failed files": "retry",
    "Read the left-out documents too": "left_out",
    "Read the partly read documents in full": "in_full",
}


@pytest.mark.parametrize("language", ["en", "de"])
def test_every_offer_is_understood_in_its_own_language(language):
    with translation.override(language):
        commands = [command_in(gettext(message)) for message in OFFERS]

    assert [(c.action, c.language, c.name) for c in commands] == [(a, language, "") for a in OFFERS.values()]


@pytest.mark.parametrize(
    "text",
    ["Continue with the contracts of 2024", "weitere Rechnungen", "more than 500 EUR", "Nur 2024", "ja", ""],
)
def test_a_request_is_no_command(text):
    assert command_in(text) is None


def test_asking_again_reads_only_new_and_changed_documents(member, model):
    collection = make_collection(member, invoices(4))
    Chat.of(member).ask()
    changes = {"02.md": invoice("Changed"), "05.md": invoice("New")}
    import_files(actor=member, collection=collection, files=as_files(changes))
    drain()
    model.reset()

    answer = Chat.of(member).ask()

    assert answer.values() == ["Part 1a", "Changed", "Part 3a", "Part 4a", "New"]
    assert (len(readings(model)), len(model.requests)) == (2, 3)


@pytest.mark.parametrize("change", ["instructions", "columns", "model", "tenant"])
def test_a_kept_reading_serves_only_the_same_question_in_the_same_tenant(member, model, monkeypatch, change):
    files = invoices(1)
    make_collection(member, files)
    Chat.of(member).ask()
    if change == "columns":
        model.respond = scripted(columns=COLUMNS[::-1])
    if change == "model":
        monkeypatch.setenv("AUSLESE_MODEL", "another")
    if change == "tenant":
        member = make_member(make_tenant())

    with in_tenant(member.tenant_id):
        if change == "tenant":
            make_collection(member, files)
        Chat.of(member, instructions="Be exact." if change == "instructions" else "").ask()

    assert len(readings(model)) == 2


def test_without_a_model_a_column_can_be_added_and_a_year_chosen(member):
    make_collection(member, {"a.md": invoice("Old", date="2024-05-06"), "b.md": invoice("New")})
    chat = Chat.of(member)

    first, added, narrowed = chat.ask(), chat.ask("add the VAT rate"), chat.ask("only 2024")

    assert added.values("VAT rate") == ["19", "19"]
    assert (narrowed.values(), narrowed.values("VAT rate")) == (["Old"], ["19"])
    assert [column.name for column in first.findings.plan.columns] == ["Description", "Amount"]
    assert narrowed.findings.extraction.chain_id == first.findings.extraction.pk


def test_a_model_is_shown_the_last_plan_and_a_narrower_selection_reads_nothing_again(member, model):
    make_collection(member, {"a.md": invoice("Old", date="2024-05-06"), "b.md": invoice("New")})
    chat = Chat.of(member)
    chat.ask()
    model.reset()
    model.respond = scripted(years=[2024])

    answer = chat.ask("only 2024")

    assert answer.values() == ["Old"]
    (request,) = model.requests
    assert LINES in request.text
    assert '"record": "invoice line"' in request.text


def test_a_model_can_continue_for_words_that_code_does_not_know(member, model):
    make_collection(member, invoices(4))
    chat = Chat.of(member, files_per_answer=2)
    chat.ask()
    model.queue(call("follow_up", action="continue"))

    assert chat.ask("Fine, give me the first batch").prose == "Part 1 of 2: documents 1–2 of 4"


def test_a_retry_finds_the_copy_that_replaced_a_broken_file(member):
    collection = make_collection(member, {"a.md": invoice("Desk"), "b.md": b""})
    chat = Chat.of(member)
    first = chat.ask()
    import_files(actor=member, collection=collection, files=as_files({"b.md": invoice("Lamp")}))
    drain()

    again = chat.ask("Retry the failed files")

    assert (first.values(), again.values(), again.values(so_far=True)) == (["Desk"], *[["Desk", "Lamp"]] * 2)
    assert "nothing to retry" in chat.ask("retry").prose
