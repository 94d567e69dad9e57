"""Result tables belong to their thread's member; the viewer follows the rights to its document."""

from functools import partial

from extraction.models import Entry
from knowledge.imports import import_files
from ops.demo.samples import generate_invoice
from tests.guards.routes import Route
from tests.guards.world import OWNER, READERS
from tests.support.factories import as_files, document_at, drain


def run(world, *more):
    return [world.message.run_id, *more]


def entry(world):
    return Entry.objects.get(answer__run=world.message.run, document=world.document).pk


def cell(world):
    return run(world, entry(world), "0", 0)


def first_page(path, world):
    files = as_files({path: generate_invoice(lines=2, layout="grid").data})
    import_files(actor=None, collection=world.collection, files=files)
    drain()
    return [document_at(world.collection, path).pk, 1]


def _correct(world):
    column = Entry.objects.get(pk=entry(world)).extraction.plan.columns[0]
    return {"row": f"{entry(world)}-0", "column": column.name, "value": "7"}


ROUTES = [
    Route("results:table", {OWNER}, run),
    Route("results:table", {OWNER}, run, data=lambda world: {"all": "1", "sort": "-0", "q": "cable"}),
    Route("results:cell", {OWNER}, cell),
    Route("results:cell", {OWNER}, cell, "post", lambda world: {"value": "7"}),
    Route("results:cell", {OWNER}, cell, "post", lambda world: {"verdict": "reject"}),
    Route("results:sources", {OWNER}, cell),
    Route("results:sources", {OWNER}, cell, "post", lambda world: {"source": "cell-2"}),
    Route("results:new_row", {OWNER}, run),
    Route("results:new_row", {OWNER}, run, "post", lambda world: {"entry": entry(world), "value-0": "7"}),
    Route("results:decide", {OWNER}, run, "post", lambda world: {"action": "accept"}),
    Route("results:correct", {OWNER}, run, "post", _correct),
    Route("results:copy", {OWNER}, run, "post"),
    *(
        Route("results:download", {OWNER}, lambda world, form=form: run(world, form))
        for form in ("csv", "xlsx", "json")
    ),
    Route("viewer:show", READERS, lambda world: [world.document.pk]),
    Route("viewer:show", set(), lambda world: [world.locked_document.pk]),
    Route("viewer:show", set(), lambda world: [world.document_in_locked_folder.pk]),
    Route("viewer:page_image", READERS, partial(first_page, "open/drawing.pdf")),
    Route("viewer:page_image", set(), partial(first_page, "locked/drawing.pdf")),
]
