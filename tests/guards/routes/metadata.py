"""The routes that show and change metadata."""

from knowledge.metadata.edits import set_user_metadata
from knowledge.metadata.values import set_source_metadata
from tests.guards.routes import Route
from tests.guards.routes.administration import api
from tests.guards.world import LOCKED_DOCUMENT, LOCKED_FOLDER, OUTSIDER, OWNER, READERS, SHARED


def described(world):
    """Puts each document's marker word into the keys and values of its metadata."""
    for document, word in [
        (world.document, SHARED),
        (world.locked_document, LOCKED_DOCUMENT),
        (world.document_in_locked_folder, LOCKED_FOLDER),
    ]:
        set_user_metadata(actor=None, document=document, values={f"own {word}": word})
        set_source_metadata(document=document, values={f"synced {word}": word})


def document(name):
    return lambda world: world.once(described) or [getattr(world, name).pk]


ROUTES = [
    route
    for name, readers, editors in [
        ("document", READERS, {OWNER}),
        ("locked_document", set(), set()),
        ("their_document", {OUTSIDER}, {OUTSIDER}),
    ]
    for route in (
        Route("knowledge:metadata", readers, document(name)),
        Route("knowledge:metadata", editors, document(name), "post", lambda world: {"metadata": "a: b"}),
        api("documents-metadata", readers, document(name)),
        api("documents-metadata", editors, document(name), "patch", lambda world: {"a": "b"}),
    )
]
