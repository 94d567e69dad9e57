"""The REST routes of every member."""

from extraction.pipeline.visible_rows import findings_of
from knowledge.scope import Scope
from tables.results.edit_actions import reject_rows
from tables.results.loader import find_row
from tests.guards.routes import Route
from tests.guards.routes.administration import api
from tests.guards.routes.chat import answer, first_message, thread
from tests.guards.routes.knowledge_pages import a_file, own_collection, papers
from tests.guards.routes.results import entry
from tests.guards.routes.sharing import (
    DOCUMENT,
    FOLDER,
    LOCKED_DOCUMENTS,
    LOCKED_FOLDER,
    id_of,
    spare_folder,
    their,
    their_folder,
    unreadable,
)
from tests.guards.world import MEMBERS, OUTSIDER, OWNER, READER, READERS


def given(**values):
    """Each value may be a function of the world."""
    return lambda world: {key: value(world) if callable(value) else value for key, value in values.items()}


def address(role):
    return lambda world: world.users[role].email


def their_name(world):
    return world.their_collection.name


def their_group(world):
    return their("group")(world).name


def upload(collection, path):
    return lambda world: a_file(world) | given(collection=collection, path=path)(world)


def row(number):
    return lambda world: f"{entry(world)}-{number}"


def first_column(world):
    return findings_of(world.message.run_id, Scope.for_member(world.owner)).plan.columns[0].name


def _rejection(world):
    """Of the second row."""
    findings = findings_of(world.message.run_id, Scope.for_member(world.owner))
    reject_rows(actor=world.owner, findings=findings, keys=[f"{entry(world)}-1"])
    return find_row(findings, entry(world), "1").rejected.id


def rejected_row(world):
    world.once(_rejection)
    return row(1)(world)


def access_routes(prefix, own, *closed):
    to_reader = given(member=address(READER), role="editor")
    return [
        *(api(f"{prefix}-{name}", READERS, own) for name in ("detail", "grants", "readers")),
        *(api(f"{prefix}-{name}", set(), one) for name in ("detail", "grants", "readers") for one in closed),
        *(api(f"{prefix}-detail", set(), one, method) for method in ("patch", "delete") for one in closed),
        *(api(f"{prefix}-grants", set(), one, "post", to_reader) for one in closed),
        *(api(f"{prefix}-revoke", set(), one, "post", to_reader) for one in closed),
        api(f"{prefix}-grants", set(), own, "post", given(member=address(OUTSIDER), role="reader")),
        api(f"{prefix}-grants", set(), own, "post", given(group=their_group, role="reader")),
    ]


LISTS = ("collections", "folders", "documents", "holders", "appointed-owners", "profiles", "threads")
ROUTES = [
    *(api(f"{name}-list", MEMBERS) for name in LISTS),
    *access_routes("collections", papers),
    *access_routes("folders", FOLDER, LOCKED_FOLDER),
    *access_routes("documents", DOCUMENT, *LOCKED_DOCUMENTS),
    api("collections-list", MEMBERS, method="post", data=given(title="New")),
    api("collections-detail", {OUTSIDER}, lambda world: [their_name(world)]),
    api("collections-detail", {OWNER}, papers, "patch", given(title="New")),
    api("collections-detail", {OWNER}, own_collection, "delete"),
    api("collections-detail", set(), papers, "delete"),
    api("collections-grants", {OWNER}, papers, "post", given(member=address(READER), role="editor")),
    *(
        route
        for name in ("folders-list", "documents-list")
        for route in (
            api(name, READERS, data=given(collection="papers", folder="open")),
            api(name, set(), data=given(collection="papers", folder="locked")),
            api(name, {OUTSIDER}, data=given(collection=their_name)),
        )
    ),
    api("folders-list", {OWNER}, method="post", data=given(collection="papers", path="new")),
    api("folders-list", set(), method="post", data=given(collection="papers", path="locked/new")),
    api("folders-detail", {OUTSIDER}, their_folder),
    api("folders-detail", {OWNER}, spare_folder("old"), "patch", given(name="new")),
    api("folders-detail", {OWNER}, spare_folder("old"), "delete"),
    api("folders-detail", set(), FOLDER, "patch", given(name="new")),
    api("folders-grants", {OWNER}, spare_folder("mine"), "post", given(member=address(READER), role="owner")),
    api("collections-revoke", {OWNER}, papers, "post", given(member=address(READER))),
    api("folders-revoke", {OWNER}, spare_folder("mine"), "post", given(member=address(READER))),
    api("folders-restriction", {OWNER}, FOLDER, "post"),
    api("folders-restriction", set(), LOCKED_FOLDER, "delete"),
    Route("api:documents-list", {OWNER}, method="post", data=upload("papers", "note.txt")),
    Route("api:documents-list", set(), method="post", data=upload("papers", "locked/note.txt")),
    Route("api:documents-list", {OUTSIDER}, method="post", data=upload(their_name, "note.txt")),
    api("documents-list", MEMBERS, data=given(q=".md", state="ready")),
    api("documents-detail", {OUTSIDER}, id_of("their_document")),
    api("documents-detail", {OWNER}, DOCUMENT, "patch", given(folder="")),
    api("documents-detail", set(), DOCUMENT, "patch", given(folder="locked")),
    api("documents-detail", set(), DOCUMENT, "patch", given(collection=their_name)),
    api("documents-detail", {OWNER}, DOCUMENT, "delete"),
    api("documents-file", READERS, DOCUMENT),
    Route("api:documents-file", {OWNER}, DOCUMENT, "post", lambda world: {"file": a_file(world)["file"]}),
    api("documents-retry", {OWNER}, unreadable, "post"),
    api("documents-restriction", {OWNER}, DOCUMENT, "post"),
    *(api("documents-file", set(), locked) for locked in LOCKED_DOCUMENTS),
    *(api("documents-restriction", set(), locked, "delete") for locked in LOCKED_DOCUMENTS),
    api("threads-list", MEMBERS - {OUTSIDER}, method="post", data=first_message),
    *(api("threads-detail", {OWNER}, thread, method) for method in ("get", "patch", "delete")),
    api("threads-answers", {OWNER}, thread),
    api("threads-answers", {OWNER}, thread, "post", given(text="continue")),
    *(api(name, {OWNER}, answer) for name in ("answers-detail", "answers-events")),
    api("answers-stop", {OWNER}, answer, "post"),
    *(api(name, {OWNER}, answer) for name in ("tables-table", "tables-edits")),
    api("tables-export", {OWNER}, lambda world: [*answer(world), "xlsx"]),
    api("tables-reject", {OWNER}, answer, "post", given(row=row(0))),
    api("tables-confirm", {OWNER}, answer, "post", given(row=rejected_row)),
    api("tables-undo", {OWNER}, lambda world: [*answer(world), world.once(_rejection)], "delete"),
    api("tables-correct", {OWNER}, answer, "post", given(row=row(0), column=first_column, value="7")),
    api(
        "tables-add", {OWNER}, answer, "post", given(document=entry, values=lambda w: {first_column(w): "7"})
    ),
]
