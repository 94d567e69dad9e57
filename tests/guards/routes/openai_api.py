"""The OpenAI-compatible API. It takes a key alone, so the sysadmin's session opens nothing."""

import json

from accounts.keys import add_key
from api.models import Exchange
from api.openai import digests
from api.openai.request_body import parse
from tenants.isolation import in_tenant
from tests.guards.routes import Route
from tests.guards.world import MEMBERS, OUTSIDER, OWNER, REQUEST


def _keys(world):
    keys = {}
    for role, member in world.members.items():
        with in_tenant(member.tenant_id):
            keys[role] = add_key(actor=None, member=member, name="Chat")[1]
    return keys


def with_key(world, role):
    key = world.once(_keys).get(role)
    return {"headers": {"Authorization": f"Bearer {key}"} if key else {}}


def as_json(world, role):
    return with_key(world, role) | {"content_type": "application/json"}


def asking(text):
    return lambda world: {"model": world.profile.slug, "messages": [{"role": "user", "content": text}]}


def _exchange(world):
    """As if the owner's answer had been asked for here, and its connection had broken."""
    fingerprint = digests.fingerprint_of(parse(json.dumps(asking(REQUEST)(world))), "")
    return Exchange.objects.create(message=world.message, fingerprint=fingerprint, delivery="abandoned")


def owners_retry(world, role):
    """Anyone else would start a run, which nothing here works on."""
    world.once(_exchange)
    return as_json(world, role if role in (OWNER, OUTSIDER) else None)


ROUTES = [
    Route("openai:models", MEMBERS, options=with_key),
    Route("openai:model", MEMBERS - {OUTSIDER}, lambda world: [world.profile.slug], options=with_key),
    Route("openai:unknown", set(), options=with_key),
    Route("openai:completions", MEMBERS - {OUTSIDER}, method="post", data=asking("Hello"), options=as_json),
    Route("openai:completions", {OWNER}, method="post", data=asking(REQUEST), options=owners_retry),
]
