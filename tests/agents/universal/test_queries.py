import pytest

from knowledge.documents import delete_document
from knowledge.imports import import_files
from knowledge.sharing import create_collection, restrict
from tests.guards.traces import tables_holding
from tests.support.factories import as_files, document_at, drain
from tests.support.model_server import call
from tests.support.universal import agent_chat, appendix_of, html_of

SQL = "SELECT vendor, sum(amount) AS total FROM sales GROUP BY 1 ORDER BY 1"


@pytest.fixture
def sales(member):
    collection = create_collection(actor=member, title="Sales", name="sales", datasets=True)
    files = {"sales.csv": "vendor;amount\n<i>quollbay;10,50\n<i>quollbay;2,25\n"}
    import_files(actor=member, collection=collection, files=as_files(files))
    drain()
    return collection


def test_the_analyst_answers_with_query_and_table_which_follow_rights_and_deletion(
    member, sales, model_server
):
    chat = agent_chat(member, template="data-analyst")
    model_server.queue(call("execute_sql", collection="sales", sql=SQL), "One vendor.", "Yes.")
    answered = chat.ask("What is the sum per vendor?")
    assert set(model_server.requests[0].tools) == set(chat.thread.profile.settings["tools"])
    page, appendix = html_of(answered), appendix_of(answered)
    assert all(part in page for part in (SQL, "<td>&lt;i&gt;quollbay</td>", '<td class="number">12.75</td>'))
    assert all(part in appendix.markdown for part in (f"```sql\n{SQL}\n```", "quollbay | 12.75 |"))
    chat.ask("And is that all?")
    assert SQL in model_server.requests[-1].text

    document = document_at(sales, "sales.csv")
    restrict(actor=None, target=document)
    assert "no longer shown" in html_of(answered)
    assert "quollbay" not in html_of(answered) + str(appendix_of(answered))
    assert "universal_queryresult" in tables_holding("quollbay")
    delete_document(actor=None, document=document)
    assert tables_holding("quollbay") == []
