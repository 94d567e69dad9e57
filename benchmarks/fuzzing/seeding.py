"""What the fuzzed server holds, and a good request for each route: mostly those of the access tests."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from django.core.files import File
from django.test import modify_settings
from django.urls import reverse

from accounts.keys import add_key
from accounts.provider import save_provider
from agents.models import Profile
from jobs.heartbeats import report_presence
from jobs.models import Queue
from knowledge.sharing import restrict
from providers.endpoints import set_task_models
from tenants.isolation import in_tenant
from tenants.models import Member
from tests.guards.routes import Route, administration, all_routes, review, sharing, sources
from tests.guards.routes.administration import api, id_of
from tests.guards.world import ADMIN, OWNER, READER, STRANGER, SYSADMIN, World
from tests.support.factories import document_at, make_collection, make_tenant
from tests.support.reviews import reviewing
from tests.support.workflows import workflow_profile
from workflows.editor.searxng import set_web_search

_CSRF = "f" * 32
# The owner is made an admin, since an admin who may read nothing is refused much.
_SENDERS = {OWNER: OWNER, ADMIN: OWNER, READER: READER, SYSADMIN: SYSADMIN}


def _own_restricted_document(world: Any) -> list[int]:
    document = document_at(make_collection(world.owner, {"note.txt": "A note."}), "note.txt")
    restrict(actor=world.owner, target=document)
    return [document.pk]


def _questionnaire(world: Any) -> Profile:
    profile: Profile = workflow_profile(template="questionnaire")
    return profile


def _revisable(world: Any) -> list[Any]:
    endpoint = world.once(administration.platform_endpoint)
    return [reviewing(world.owner, before=[review.SEARCH], revision_endpoint=endpoint.pk).review.pk, 1]


def _once(make: Any) -> Any:
    return lambda world: world.once(make)


def _reader(**more: str) -> Any:
    return lambda world: {"member": world.users[READER].email, **more}


_RESTRICTED = _once(_own_restricted_document)
# Where the access tests have only a refusal, or a thing for which a method is refused.
_MORE = [
    api("admin-models-test", {ADMIN}, id_of(administration.own_endpoint), "post"),
    api("platform-models-test", {SYSADMIN}, id_of(administration.platform_endpoint), "post"),
    api("admin-profiles-copy", {ADMIN}, administration.profile_slug, "post", lambda world: {"slug": "copy"}),
    api("admin-workflow", {ADMIN}, lambda world: [world.once(_questionnaire).slug], "put"),
    api("documents-grants", {OWNER}, _RESTRICTED, "post", _reader(role="reader")),
    api("documents-revoke", {OWNER}, _RESTRICTED, "post", _reader()),
    api("documents-restriction", {OWNER}, _RESTRICTED, "delete"),
    api("folders-restriction", {OWNER}, sharing.spare_folder("mine"), "delete"),
    api(
        "reviews-revise",
        {OWNER},
        _once(_revisable),
        "post",
        lambda world: {"version": 1, "instruction": "Less."},
    ),
    api("platform-tenants-detail", {SYSADMIN}, lambda world: [world.other_tenant.slug], "delete"),
    Route("admin:workflow_editor", {ADMIN}, id_of(_questionnaire)),
]


def _routes() -> list[Route]:
    """A REST route that the access tests only see refused is sent all the same."""
    known = [*all_routes(), *_MORE]
    allowed = [route for route in known if route.allowed & set(_SENDERS)]
    refused = {route.name for route in known if route.name.startswith("api:")} - {one.name for one in allowed}
    return allowed + [replace(route, allowed={OWNER}) for route in known if route.name in refused]


def _good(route: Route, world: Any) -> dict[str, Any]:
    role = next(sender for role, sender in _SENDERS.items() if role in route.allowed)
    path, data = reverse(route.name, args=route.args(world)), route.data(world)
    options = route.options(world, role)
    # It names the test client's host, which the server does not answer to.
    for given in (data, options.get("query_params", {})):
        given.pop("resource", None)
    fields = {name: value.name if isinstance(value, File) else value for name, value in data.items()}
    reading = route.method == "get"
    return {
        "name": route.name,
        "role": role,
        "method": route.method.upper(),
        "path": path,
        "query": fields if reading and fields else options.get("query_params", {}),
        "body": {} if reading else fields,
    }


def _headers(world: Any, role: str) -> dict[str, str]:
    cookies = [f"{name}={cookie.value}" for name, cookie in world.session(role).items()]
    return {"Cookie": "; ".join([*cookies, f"csrftoken={_CSRF}"]), "X-CSRFToken": _CSRF}


# Some things are made through Django's test client.
@modify_settings(ALLOWED_HOSTS={"append": "testserver"})
def seed(model_url: str) -> dict[str, Any]:
    administration.ADDRESS = model_url
    tenant = make_tenant()
    report_presence(Queue.values, seconds=86_400)
    with in_tenant(tenant.pk):
        world = World(tenant)
        requests = [_good(route, world) for route in _routes()]
        files = Path(world.once(sources.root).path)
        (files / "note.txt").write_text("A note.")
        endpoint = world.once(administration.own_endpoint)
        set_task_models(actor=world.members[ADMIN], endpoints={"answer": endpoint})
        save_provider(actor=world.members[ADMIN], name="Own", issuer=model_url, client_id="a", secret="b")
        Member.objects.filter(pk=world.owner.pk).update(is_admin=True)
        key = add_key(actor=None, member=world.owner, name="Fuzzing")[1]
    set_web_search(actor=world.users[SYSADMIN], address=model_url)
    headers = {role: _headers(world, role) for role in _SENDERS.values()}
    return {
        "headers": headers | {"key": {"Authorization": f"Bearer {key}"}},
        "model_url": model_url,
        "files": str(files),
        "requests": requests,
        "names": {
            "member": world.users[STRANGER].email,
            "tenant": tenant.slug,
            "other_tenant": world.other_tenant.slug,
        },
    }
