from agents.threads import delete_thread
from extraction.models import KeptLayout
from knowledge.datasets.transforms import save_transform
from knowledge.documents import delete_document
from knowledge.imports import import_files
from knowledge.scope import Scope
from knowledge.sharing import restrict
from tests.guards.traces import files_holding, pages_holding, prepared_pages, tables_holding
from tests.guards.world import OWNER, SHARED, with_a_suspect
from tests.support.asking import Chat, invoice, scripted
from tests.support.factories import as_files, document_at, drain, make_collection
from tests.support.model_server import call
from tests.support.reading_model import ScriptedReader
from tests.support.reviews import reviewing
from tests.support.workflows import ai, folder_loop, html_of, list_loop, workflow_chat
from workflows import definition as d

WAGES = {"wages.csv": "name,wage\nwombatpeak,5\n7,6\n"}


def test_a_deleted_document_leaves_no_trace(world, django_capture_on_commit_callbacks):
    pages = prepared_pages(world, OWNER)
    assert "extraction_row" in tables_holding(SHARED)
    assert files_holding(SHARED, world.tenant)
    assert pages_holding(SHARED, pages)
    with django_capture_on_commit_callbacks(execute=True):
        delete_document(actor=world.owner, document=world.document)
    assert tables_holding(SHARED) == []
    assert files_holding(SHARED, world.tenant) == []
    assert pages_holding(SHARED, pages) == []


def test_nor_does_one_that_a_model_has_read(world, model_server):
    model_server.queue(call("read_document", path=world.document.path))
    model_server.respond = scripted()
    assert f"Cable {SHARED}" in Chat.of(world.owner).ask().values()
    delete_document(actor=world.owner, document=world.document)
    assert tables_holding(SHARED) == []


def test_nor_does_one_for_whose_layout_a_recipe_is_stored(member, model_server):
    listing = "| Description | Numbatcreek |\n| --- | --- |\n" + "| Wombatpeak | 5.00 |\n" * 4
    collection = make_collection(member, {"a.md": listing})
    model_server.respond = scripted(
        ScriptedReader(columns={"description": "Description", "amount": "Numbatcreek"})
    )
    assert Chat.of(member).ask().values() == ["Wombatpeak"] * 4
    delete_document(actor=member, document=document_at(collection, "a.md"))
    assert KeptLayout.objects.count() == 1
    assert tables_holding("umbatcreek") == tables_holding("ombatpeak") == []


def test_a_deleted_thread_takes_its_attachments_along(member, django_capture_on_commit_callbacks):
    chat = Chat.of(member)
    assert chat.ask(files=as_files({"a.md": invoice("numbatcreek")})).values() == ["numbatcreek"]
    chat.thread.refresh_from_db()
    with django_capture_on_commit_callbacks(execute=True):
        delete_thread(thread=chat.thread)
    assert (tables_holding("numbatcreek"), files_holding("numbatcreek", member.tenant)) == ([], [])


def test_an_error_that_quotes_a_cell_goes_with_its_document(member):
    wages = make_collection(member, WAGES, datasets=True)
    names = d.CalculationStep(id="list", sql="SELECT name FROM wages")
    loop = list_loop(d.CalculationStep(id="number", sql="SELECT name::INT FROM item"), label_field="name")
    failed = workflow_chat(member, d.CalculationStep(id="sum", sql="SELECT name::INT FROM wages")).ask("Go")
    reviewed = reviewing(member, before=[names, loop])
    reviewed.confirm()
    assert (failed.run.state, reviewed.answered.run.state) == ("failed", "done")
    for answered in (failed, reviewed.answered):
        assert "convert string &#x27;wombatpeak" in html_of(answered)
    restrict(actor=None, target=document_at(wages, "wages.csv"))
    assert "wombatpeak" not in html_of(failed) + failed.run.error + html_of(reviewed.answered)
    delete_document(actor=None, document=document_at(wages, "wages.csv"))
    assert tables_holding("wombatpeak") == []


def test_so_does_a_cell_in_a_notice_or_an_items_query(member, model_server):
    wages = make_collection(member, WAGES, datasets=True)
    make_collection(member, {"7/menu.md": "Soup."})
    model_server.respond = lambda request: "Soup."
    names = d.CalculationStep(id="list", sql="SELECT name FROM wages")
    search = d.SearchStep(id="search", query="{{item}}", mode="keyword", binding=d.Binding(profile=True))
    by_name = folder_loop(ai("answer"), names_step="list").model_copy(update={"id": "folders"})
    reviewing(member, before=[names, list_loop(search), by_name])
    assert tables_holding("matched no folder: “wombatpeak") == ["workflows_result"]
    delete_document(actor=member, document=document_at(wages, "wages.csv"))
    assert tables_holding("wombatpeak") == []


def test_and_the_error_of_another_tables_transform(member):
    wages = make_collection(member, {"wages.csv": "name\n1\n", "sums.csv": "total\n1\n"}, datasets=True)
    query = "SELECT name::INT AS number FROM wages"
    save_transform(scope=Scope.for_member(member), collection=wages, table="sums", query=query)
    import_files(actor=member, collection=wages, files=as_files(WAGES))
    drain()
    assert "datasets_transform" in tables_holding("wombatpeak")
    delete_document(actor=member, document=document_at(wages, "wages.csv"))
    assert tables_holding("wombatpeak") == []


def test_a_failed_replacement_leaves_no_trace_and_its_reason_goes_with_the_document(
    member, django_capture_on_commit_callbacks
):
    collection = make_collection(member, {"wombatpeak.md": "Soup."})
    with django_capture_on_commit_callbacks(execute=True):
        import_files(
            actor=member, collection=collection, files=as_files({"wombatpeak.md": b"%PDF-1.7 numbatcreek"})
        )
        drain()
    document = document_at(collection, "wombatpeak.md")
    assert document.replacement_failure
    assert (tables_holding("numbatcreek"), files_holding("numbatcreek", member.tenant)) == ([], [])
    delete_document(actor=member, document=document)
    assert tables_holding("wombatpeak") == []


def test_attachments_of_one_name_both_go_with_their_thread(member, django_capture_on_commit_callbacks):
    chat, words = Chat.of(member), ("numbatcreek", "wombatpeak")
    for word in words:
        chat.ask(files=as_files({"a.md": invoice(word)}))
    assert all(files_holding(word, member.tenant) for word in words)
    chat.thread.refresh_from_db()
    with django_capture_on_commit_callbacks(execute=True):
        delete_thread(thread=chat.thread)
    assert [tables_holding(word) + files_holding(word, member.tenant) for word in words] == [[], []]


def test_a_suspected_file_and_its_original_leave_no_trace(member, tmp_path):
    followed = with_a_suspect(member, tmp_path, "wombatpeak")
    assert tables_holding("wombatpeak")
    for path in tmp_path.glob("wombatpeak*"):
        path.unlink()
    followed.sync()
    assert followed.source.lost_restrictions
    assert tables_holding("wombatpeak") == []
