from agents.threads import ask
from agents.universal.queries import queries_of
from knowledge.datasets.catalogue import tables_of
from knowledge.datasets.query_runner import run_query
from knowledge.documents import delete_document
from knowledge.imports import import_files
from knowledge.scope import Scope
from tests.guards.routes.standing import make_tables
from tests.guards.traces import tables_holding
from tests.guards.world import LOCKED_FOLDER, OWNER, SHARED, hidden_from
from tests.support.factories import as_files, drain


def test_tables_and_queries_show_nothing_of_a_hidden_document_and_keep_nothing_of_a_deleted_one(world):
    # They would give a table of their own, turn a column into text, and be named as failed.
    hidden = {
        "locked/own.md": f"| {LOCKED_FOLDER} | n |\n|---|---|\n| a | 1 |\n",
        "locked/same.md": "| Description | Quantity | Amount |\n|---|---|---|\n| a | some | much |\n",
        f"locked/{LOCKED_FOLDER}.pdf": b"%PDF-1.4 broken",
    }
    import_files(actor=None, collection=world.collection, files=as_files(hidden))
    make_tables(world)
    assert len(tables_of(Scope.for_system(world.collection), world.collection)) == 3
    scope = Scope.for_member(world.owner)
    tables = tables_of(scope, world.collection)
    assert {name: (table.row_count, table.notes) for name, table in tables.items()} == {
        "lines": (2, []),
        "description_quantity_amount": (2, []),
    }
    assert [c.type for c in tables["description_quantity_amount"].columns[:3]] == [
        "text",
        "integer",
        "number",
    ]
    run = ask(thread=world.thread, text="top 5").run
    drain()
    for found in [
        *(run_query(scope, world.collection, f"FROM {name}") for name in tables),
        *queries_of(run, scope),
    ]:
        assert [word for word in (*hidden_from(OWNER), SHARED) if word in str(found)] == [SHARED]
    assert {"standing_harvest", "universal_queryresult"} <= set(tables_holding(SHARED))
    delete_document(actor=world.owner, document=world.document)
    assert tables_holding(SHARED) == []
