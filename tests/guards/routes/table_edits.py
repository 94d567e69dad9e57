"""Edits, comments and history. Whoever may open a table gets only those on documents that they may read."""

from tables.results.access import open_table
from tables.results.edit_actions import add_comment, reject_rows
from tables.results.loader import find_row
from tests.guards.routes import Route
from tests.guards.routes.results import entry as answer_entry
from tests.guards.routes.results import run
from tests.guards.routes.saved_tables import REVIEWERS, VIEWERS, as_json, saved_table, table
from tests.guards.routes.table_pages import entry
from tests.guards.world import OWNER, SHARED


def _findings(world):
    return open_table(world.owner, saved_table(world).pk).findings


def _commented(world):
    """A comment and a reason that quote the document, on its second row."""
    findings = _findings(world)
    row, place = find_row(findings, entry(world), "1"), {"actor": world.owner, "findings": findings}
    add_comment(**place, row=row, column=findings.plan.columns[0], text=f"Why {SHARED}?")
    reject_rows(**place, keys=[row.key], reason=f"No {SHARED}")
    return find_row(findings, entry(world), "1").rejected.id


def commented(world):
    world.once(_commented)
    return table(world)


def on_row(entry_of, *, cell=False, **more):
    def data(world):
        column = {"column": _findings(world).plan.columns[0].name} if cell else {}
        return {"row": f"{entry_of(world)}-0", **column, **more}

    return data


def new_row(world):
    return {"document": entry(world), "values": {_findings(world).plan.columns[0].name: "7"}}


def _link(world):
    return {"amendment": str(entry(world)), "contract": None}


def shared_routes(prefix, args, entry_of, viewers, reviewers):
    def post(name, data):
        return Route(f"api:{prefix}-{name}", reviewers, args, "post", data, as_json)

    return [
        *(
            Route(f"api:{prefix}-{name}", viewers, args)
            for name in ("edits", "history", "unplaced", "comments", "remarks")
        ),
        Route(f"api:{prefix}-history", reviewers, args, data=on_row(entry_of, cell=True)),
        *(post(name, on_row(entry_of, reason="Seen")) for name in ("confirm", "reject", "reopen")),
        post("assign", on_row(entry_of, member=None)),
        post("comments", on_row(entry_of, cell=True, text="Why?")),
        post("correct", on_row(entry_of, cell=True, value="7")),
        post("accept-proved", lambda world: {}),
    ]


ROUTES = [
    *shared_routes("tables", run, answer_entry, {OWNER}, {OWNER}),
    *shared_routes("table-edits", commented, entry, VIEWERS, REVIEWERS),
    Route("api:table-edits-add", REVIEWERS, table, "post", new_row, as_json),
    Route("api:table-edits-undo", REVIEWERS, lambda world: table(world, world.once(_commented)), "delete"),
    # A table of invoice lines has no contracts. tests/tables/contracts tries the roles on one that has.
    Route("api:table-edits-link", set(), table, "post", _link, as_json),
    Route("api:tables-link", set(), run, "post", _link, as_json),
    Route("results:remarks", {OWNER}, run),
    Route("tables:remarks", VIEWERS, table),
    Route("results:history", {OWNER}, run),
    Route("tables:history", VIEWERS, commented),
    Route("tables:history", REVIEWERS, table, "post", lambda world: {"undo": world.once(_commented)}),
]
