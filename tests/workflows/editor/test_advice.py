import pytest

from tests.support.factories import as_files, make_collection
from tests.support.workflows import ai, appendix_of, html_of, list_loop, listing, workflow_chat
from workflows import definition as d
from workflows.templates import per_folder

PATH = "admin/profiles/flow/workflow/"


def put(as_admin, *steps, status=200):
    definition = d.Definition(steps=list(steps)).model_dump(mode="json")
    revision = as_admin.api("get", PATH)["revision"]
    return as_admin.api("put", PATH, status, revision=revision, definition=definition)


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("SELEC 1 FORM x", "syntax error"),
        ("DROP TABLE x", "Only a SELECT"),
        ("SELECT 1; SELECT 2", "Only one"),
    ],
)
def test_sql_that_can_never_run_is_not_saved(editor, as_admin, sql, reason):
    assert reason in editor.add("calculation", sql=sql).press("save").text
    assert reason in put(as_admin, d.CalculationStep(id="sum", sql=sql), status=400)["detail"]
    assert not editor.stored().steps


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("SELECT sum(price), max(value), max(text) FROM prices, list, request", ""),
        ("SELECT only_a_run_knows FROM items", ""),
        ("SELECT 1 FROM prizes, items", "no table “prizes”"),
        ("SELECT cost FROM prices", '"cost"'),
        ("SELECT sum(value) FROM list", "sum(VARCHAR)"),
    ],
)
def test_a_wrong_table_column_or_type_is_saved_with_a_warning(admin, as_admin, profile, sql, reason):
    prices = make_collection(admin, {"prices.csv": "dish,price\nsoup,0.10\n"}, datasets=True)
    tables = [d.ListTable(name="list", step="list"), d.ListTable(name="items", step="loop")]
    inner = d.CalculationStep(id="inner", sql="SELECT label, value FROM item")
    step = d.CalculationStep(id="sum", sql=sql, collection=prices.pk, tables=tables)
    warnings = put(as_admin, listing(), list_loop(inner), step)["warnings"]
    of_sql = [reason in one["message"] for one in warnings if one["field"] == "sql"]
    assert of_sql == ([True] if reason else [])


def test_saving_a_workflow_that_reads_no_attachment_says_so(editor, as_admin, model_server):
    warning = "No step reads attached files"
    assert warning in editor.add("ai", prompt="Sum up the attached file.").press("save").text
    assert warning not in editor.press("save", files="on").text
    assert warning in put(as_admin, ai("sum"))["warnings"][0]["message"]
    assert put(as_admin, ai("sum", files=True))["warnings"] == []


@pytest.mark.parametrize("reads", [False, True])
def test_an_answer_says_when_no_step_read_its_attachment(member, model_server, reads):
    model_server.queue("Fine.")
    answered = workflow_chat(member, ai("sum", files=reads)).ask("Go", files=as_files({"a.md": "Text"}))
    texts = html_of(answered), appendix_of(answered).markdown
    assert ["attached files were not used" in text for text in texts] == [not reads] * 2


def test_a_workflow_with_knowledge_is_warned_only_if_it_speaks_of_attachments(
    as_admin, profile, model_server
):
    assert put(as_admin, *per_folder().steps)["warnings"] == []
    step = d.AiStep(id="check", prompt="Prüfe den Anhang.", binding=d.Binding(profile=True))
    assert "No step reads attached files" in put(as_admin, step)["warnings"][0]["message"]
