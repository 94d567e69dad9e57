"""When a model's and a person's text goes with a document, in the chat and in workflows alike."""

from functools import cache
from importlib import import_module

import pytest
from django.db.migrations.loader import MigrationLoader

from accounts.groups import save_group
from agents.models import Citation
from chat.conversation_viewer import open_conversation
from chat.thread_list import matching_threads
from knowledge.documents import delete_document
from knowledge.imports import import_files
from knowledge.models import Role
from knowledge.provenance import basis_of_model_text
from knowledge.sharing import grant, restrict
from tenants.errors import NotAvailable, Refusal
from tests.guards.traces import tables_holding
from tests.support.assistant import Assistant, citing
from tests.support.factories import as_files, document_at, drain, make_collection, make_member
from tests.support.model_server import call
from tests.support.reviews import reviewing
from tests.support.universal import agent_chat
from tests.support.web import signed_in
from tests.support.workflows import ai, folder_loop, list_loop, listing, quoting
from workflows import definition as d
from workflows.models import Copy, Result
from workflows.review import access, decisions
from workflows.review.models import Text, TextBasis

CITED, RETURNED, STEW = "North/menu.md", "North/notice.md", "South/menu.md"
NOTICE = "On Friday the terrace stays closed for painting."
FILES = {CITED: "On Friday there is pike perch.", RETURNED: NOTICE, STEW: "On Friday there is lentil stew."}
PERCH = "On Friday there is pike perch. [1]"


@pytest.fixture
def files(member, model_server):
    model_server.respond = quoting
    return make_collection(member, FILES)


def delete(files, path):
    delete_document(actor=None, document=document_at(files, path))


def close(files, path):
    restrict(actor=None, target=document_at(files, path))


@cache
def models_of_the_migration():
    return MigrationLoader(None).project_state(("review", "0004_record_bases")).apps


def as_the_release_stored_it():
    """Takes away all that the release did not record, and migrates."""

    def old(value):
        if isinstance(value, dict):
            return {key: old(entry) for key, entry in value.items() if key not in ("quoted", "label_basis")}
        return [old(entry) for entry in value] if isinstance(value, list) else value

    for rows in (Citation.objects.all(), TextBasis.objects.all(), Copy.objects.filter(content=None)):
        rows.delete()
    for model, field in ((Result, "output"), (Text, "section")):
        for pk, value in model.objects.filter(**{f"{field}__isnull": False}).values_list("pk", field):
            model.objects.filter(pk=pk).update(**{field: old(value)})
    import_module("workflows.review.migrations.0004_record_bases").record_bases(
        models_of_the_migration(), None
    )


stored = pytest.mark.parametrize("stored", [lambda: None, as_the_release_stored_it], ids=["new", "migrated"])
losing = pytest.mark.parametrize("lose", [delete, close])


def views_of(answered, *more):
    client, run = signed_in(answered.message.thread.member), answered.run.pk
    urls = [f"/threads/{answered.message.thread_id}/", f"/api/answers/{run}/", *more]
    return [client.get(url).text for url in urls]


def showing(views, *words):
    """For each word, True if all views show it and False if none does."""
    found = [{word in view for view in views} for word in words]
    assert all(len(one) == 1 for one in found), found
    return [one.pop() for one in found]


def reports_of(run):
    return views_of(
        run.answered, f"/api/answers/{run.answered.run.pk}/report/md/", f"/reviews/{run.review.pk}/"
    )


@losing
def test_a_document_that_was_merely_read_takes_no_answer_out_of_a_review(member, files, lose):
    run = reviewing(
        member, revision_controller="tools", after=[ai("letter", context=[d.Link(step="review")])]
    )
    lose(files, RETURNED)
    assert run.texts[0] == PERCH
    run.do(decisions.revise, instruction="Shorter.")
    assert run.answers[0].answer.revision_error == ""
    run.do(decisions.edit, text="Trout.")
    run.confirm()
    assert showing(reports_of(run), "Trout.", "lentil stew") == [True, True]


@stored
@losing
def test_a_confirmed_report_loses_only_the_parts_that_cite_the_document(member, files, lose, stored):
    run = reviewing(member)
    run.do(decisions.edit, 2, text="Dumplings, as the cook told me.")
    run.confirm()
    stored()
    lose(files, RETURNED)
    lose(files, STEW)
    assert showing(reports_of(run), "pike perch", "Dumplings", "lentil") == [True, True, False]
    lose(files, CITED)
    assert showing(reports_of(run), "pike perch", "Dumplings") == [False, True]
    assert bool(tables_holding("pike perch") + tables_holding("lentil")) == (lose is close)


@stored
def test_a_persons_text_goes_with_what_it_cites_and_never_with_what_it_quotes(member, files, stored):
    search = d.SearchStep(id="find", query="Friday", binding=d.Binding(current_folder=True))
    run = reviewing(member, before=[folder_loop(search)])
    run.do(decisions.edit, 1, text=NOTICE)
    run.do(decisions.edit, 2, text="Dumplings. [1]")
    stored()
    for path in FILES:
        delete(files, path)
    assert (run.texts, tables_holding("Dumplings")) == ([NOTICE, None], [])


def test_citing_a_lost_source_is_refused_and_the_typed_text_comes_back(member, files):
    run = reviewing(member)
    run.do(decisions.edit, text="Trout.")
    delete(files, CITED)
    sent = {"action": "edit", "version": 2, "text": "Carp. [1]"}
    card = signed_in(member).post(f"/reviews/{run.review.pk}/answers/1/", sent).text
    assert ("Remove that citation" in card, "Carp. [1]</textarea>" in card) == (True, True)
    assert run.texts[0] == "Trout."


@stored
def test_a_models_quotation_goes_although_it_cites_another_document(member, files, model_server, stored):
    model_server.respond = lambda request: f"Fish. [1] {NOTICE}" if NOTICE in request.text else "Stew. [1]"
    run = reviewing(member)
    stored()
    delete(files, RETURNED)
    assert (run.texts, tables_holding("terrace")) == ([None, "Stew. [1]"], [])
    with pytest.raises(Refusal, match="Reject them: 1"):
        run.confirm()


@stored
def test_a_question_goes_with_its_document_and_its_hand_written_answer_stays(
    member, files, model_server, stored
):
    model_server.queue({"entries": ["terrace stays closed"]})
    run = reviewing(member, before=[listing(binding=d.Binding(profile=True)), list_loop()])
    run.do(decisions.edit, text="Until May.")
    run.confirm()
    stored()
    delete(files, RETURNED)
    assert tables_holding("terrace") == []
    assert showing(reports_of(run), "Until May.", "Heading no longer available") == [True, True]


def test_a_new_version_takes_no_answer_along_and_its_deletion_still_does(member, files):
    run = reviewing(member)
    run.confirm()
    import_files(actor=member, collection=files, files=as_files({CITED: "Closed."}))
    drain()
    assert showing(reports_of(run), "pike perch") == [True]
    delete(files, CITED)
    assert tables_holding("pike perch") == []


def test_a_reviewer_needs_every_document_behind_the_run_for_as_long_as_it_exists(member, files):
    other = make_member(member.tenant)
    grant(actor=None, target=files, holder=other, role=Role.READER)
    run = reviewing(member, group=save_group(actor=None, name="Kitchen", members=[other]).pk).by(other)
    close(files, RETURNED)
    with pytest.raises(NotAvailable):
        access.open_review(other, run.review.pk)
    delete(files, RETURNED)
    assert run.texts[0] == PERCH
    # What was deleted before the upgrade can no longer be compared with the texts.
    as_the_release_stored_it()
    assert not access.inbox(other).exists()
    assert run.by(member).texts[0] == PERCH


@stored
@losing
def test_a_chat_answer_goes_with_what_it_cites_and_not_with_what_was_found(
    member, files, model_server, lose, stored
):
    admin = make_member(member.tenant, admin=True)
    grant(actor=None, target=files, holder=admin, role=Role.READER)
    model_server.queue(citing(CITED, "Zander"))
    answered = Assistant.of(member, conversation_viewer=True).ask("What is there on Friday?")
    assert NOTICE in model_server.requests[0].text
    stored()
    lose(files, RETURNED)
    assert showing(views_of(answered), "Zander") == [True]
    turns = open_conversation(actor=admin, thread_id=answered.message.thread_id).messages
    assert len(turns) == (lose is delete)
    lose(files, CITED)
    assert showing(views_of(answered), "Zander", "cited or quoted a document") == [False, True]
    assert not matching_threads(member, "Zander").exists()
    assert bool(tables_holding("Zander")) == (lose is close)


@stored
def test_an_agents_answer_goes_with_what_it_quotes(member, files, model_server, stored):
    model_server.queue(call("search_content", collection=files.name, query="Friday"), f"It says: {NOTICE}")
    answered = agent_chat(member).ask("What about Friday?")
    stored()
    delete(files, CITED)
    assert showing(views_of(answered), "terrace") == [True]
    delete(files, RETURNED)
    assert tables_holding("terrace") == []


def test_what_counts_as_a_quotation(member):
    shared = "This agreement is governed by German law."
    texts = {"a/terms.md": shared, "b/terms.md": f"{shared} Die Gebühr für den Umzug beträgt 4500 Euro."}
    collection = make_collection(member, texts)
    a, b = (document_at(collection, path).pk for path in texts)

    def basis(text, **more):
        return basis_of_model_text(text, read=[a, b], **more)

    assert basis("There is a fee for moving.") == set()
    assert basis("**Die Gebuehr** für den Umzug\nbeträgt viel.") == {b}
    assert (
        basis("Es heißt „den Umzug“.")
        == basis("See b/terms.md.")
        == basis("Fee", fields={"fee": 4500.0})
        == {b}
    )
    assert basis(shared) == {a, b}
    assert basis(f"terms.md: {shared}", cited=[a]) == {a}
    assert basis(shared, request=f"Is this true? {shared}") == set()
    assert basis_of_model_text("Written while it was deleted.", read=[0]) == {0}
