from uuid import uuid4

from tests.guards.routes import Route
from tests.guards.world import MEMBERS, OUTSIDER, OWNER, REQUEST


def thread(world):
    return [world.thread.pk]


def answer(world):
    return [world.message.run_id]


def first_message(world):
    return {"profile": world.profile.slug, "text": REQUEST}


ROUTES = [
    Route("chat:home", MEMBERS, data=lambda world: {"profile": world.profile.slug}),
    Route("chat:search", MEMBERS, data=lambda world: {"q": "line item"}),
    Route("chat:start", MEMBERS - {OUTSIDER}, lambda world: [uuid4()], "post", first_message),
    Route("chat:thread", {OWNER}, thread),
    Route("chat:send", {OWNER}, thread, "post", lambda world: {"text": "continue"}),
    Route("chat:rename", {OWNER}, thread, "post", lambda world: {"title": "Cables"}),
    Route("chat:delete", {OWNER}, thread, "post"),
    Route("chat:stop", {OWNER}, answer, "post"),
    Route("chat:steps", {OWNER}, answer),
    Route("chat:searches", {OWNER}, answer),
]
