"""What people write while they review a table has the rights and the lifetime of the document it is about."""

import pytest
from django.urls import reverse

from knowledge.documents import delete_document
from knowledge.sharing import restrict
from tables.columns.templates import save_template
from tables.columns.trials import try_column
from tables.results import edit_actions
from tests.guards.routes.saved_tables import saved_table
from tests.guards.traces import tables_holding
from tests.guards.world import READER, SHARED, STRANGER
from tests.support.factories import drain
from tests.support.following import findings, rows

COMMENT, REASON, UNDONE, TYPED = "numbatcreek", "wombatpeak", "dingoridge", "bilbymarsh"
WORDS = {SHARED, COMMENT, REASON, UNDONE, TYPED}


@pytest.fixture
def seen_by(world):
    """Reviews the table in every way, and gives the words that a role then finds on its pages."""
    table, reader = saved_table(world), world.members[READER]
    table.grants.update(role="editor")
    who = {"actor": world.owner, "findings": findings(world.owner, table)}
    first, second = rows(world.owner, table)
    column, api = who["findings"].plan.columns[0], f"/api/tables/{table.pk}/"
    for value in (UNDONE, TYPED):
        body = {"row": second.key, "column": column.name, "value": value}
        assert world.client("owner").post(f"{api}edits/correct/", body, "application/json").status_code < 300
    edit_actions.add_comment(**who, row=first, column=column, text=COMMENT)
    edit_actions.reject_rows(**who, keys=[second.key], reason=REASON)
    edit_actions.assign_rows(**who, keys=[first.key], assignee=reader)
    trial = try_column(actor=reader, table=table, name=column.name, given={"description": "The article."})
    drain()
    template = save_template(actor=world.owner, table=table, title="Ours")
    urls = [
        *(f"/tables/{table.pk}/{page}" for page in ("", "history/", "progress/")),
        *(f"{api}{route}/" for route in ("rows", "edits", "history", "comments", "edits/unplaced")),
        f"/api/table-templates/{template.id}/",
    ]

    def seen(role):
        pages = [world.client(role).get(url) for url in urls]
        assert {page.status_code for page in pages} == {200}
        pages.append(world.client(role).get(reverse("tables:trial", args=[table.pk, trial.pk])))
        text = "".join(page.text for page in pages)
        return {word for word in (*WORDS, "assigned to you") if word in text}

    return seen


def test_only_a_documents_readers_get_its_comments_assignments_history_and_trials(world, seen_by):
    assert seen_by(READER) == WORDS | {"assigned to you"}
    assert seen_by(STRANGER) == set()
    restrict(actor=None, target=world.document)
    assert seen_by(READER) == set()


def test_they_go_with_the_document_and_a_template_keeps_none_of_them(world, seen_by):
    assert all(tables_holding(word) for word in WORDS)
    assert "columns_trialresult" in tables_holding(SHARED)
    delete_document(actor=world.owner, document=world.document)
    assert [name for word in WORDS for name in tables_holding(word)] == []
    assert seen_by(READER) == set()
