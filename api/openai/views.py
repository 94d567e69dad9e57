"""The routes under /v1/. Only a key counts here, never a session, so any page's script may call them."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt

from accounts.models import ApiKey
from agents.blueprints import blueprint_named
from agents.models import Profile
from agents.profiles import usable_profile, usable_profiles
from api.access import count_request, key_of
from api.deferred_response import defer
from api.errors import ApiError, fault
from api.openai.exchanges import begin_exchange
from api.openai.progress import Follower
from api.openai.replies import ClientReply, greeting, poll_answer, record_delivery
from api.openai.request_body import CompletionRequest, parse
from api.openai.retries import attempting
from api.openai.trivial_messages import background_task_reply, greeting_language
from api.openai.wire import wire_for
from chat.conversation_viewer import disclosure
from tenants.errors import NotAvailable, Refusal
from tenants.isolation import in_tenant

logger = logging.getLogger(__name__)
MOST_BYTES = 64 * 2**20
HEADERS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Expose-Headers": "*",
    "Cache-Control": "no-store, no-transform",
    "X-Accel-Buffering": "no",
}

View = Callable[..., HttpResponse]


def _error_for(problem: Exception) -> ApiError:
    if isinstance(problem, ApiError):
        return problem
    if isinstance(problem, Refusal):
        return ApiError(problem.status, str(problem))
    logger.error("Could not serve a request", exc_info=problem)
    return fault()


def _preflight(request: HttpRequest) -> HttpResponse:
    allowed = {
        "Access-Control-Allow-Methods": "GET, POST",
        "Access-Control-Allow-Headers": request.headers.get("Access-Control-Request-Headers", ""),
        "Access-Control-Max-Age": "7200",
    }
    return HttpResponse(status=204, headers=allowed)


def endpoint(*methods: str) -> Callable[[View], View]:
    """Decorates a /v1/ view: it gets the API key, runs in the key's tenant, and may raise any error."""

    def decorate(view: View) -> View:
        def enter(request: HttpRequest, **arguments: str) -> HttpResponse:
            if request.method == "OPTIONS":
                return _preflight(request)
            key = key_of(request.headers.get("Authorization", ""))
            if request.method not in methods:
                message = _("Use %(method)s for this route.") % {"method": methods[0]}
                raise ApiError(405, message, code="method_not_allowed")
            with in_tenant(key.tenant_id):
                return view(request, key, **arguments)

        @wraps(view)
        def guarded(request: HttpRequest, **arguments: str) -> HttpResponse:
            try:
                response = enter(request, **arguments)
            except Exception as problem:
                error = _error_for(problem)
                response = JsonResponse(error.body, status=error.status, headers=error.headers)
            return _with(response, HEADERS)

        return csrf_exempt(login_not_required(guarded))

    return decorate


def _with(response: HttpResponse, headers: dict[str, str]) -> HttpResponse:
    for name, value in headers.items():
        response[name] = value
    return response


def _profile(key: ApiKey, slug: str) -> Profile:
    try:
        return usable_profile(key.member, slug[:200])
    except NotAvailable as refusal:
        hint = _("/v1/models lists the profiles that you can use.")
        raise ApiError(404, f"{refusal} {hint}", code="model_not_found", param="model") from None


def _as_model(profile: Profile) -> dict[str, Any]:
    told = {"disclosure": disclosure()} if profile.settings.get("conversation_viewer") else {}
    return {
        "id": profile.slug,
        "object": "model",
        "created": int(profile.created_at.timestamp()),
        "owned_by": "auslese",
        "name": profile.name,
        "auslese": {"blueprint": profile.blueprint, **told},
    }


@endpoint("GET")
def models(request: HttpRequest, key: ApiKey) -> HttpResponse:
    counts = count_request(key)
    listed = [_as_model(profile) for profile in usable_profiles(key.member)]
    return JsonResponse({"object": "list", "data": listed}, headers=counts)


@endpoint("GET")
def model(request: HttpRequest, key: ApiKey, slug: str) -> HttpResponse:
    counts = count_request(key)
    return JsonResponse(_as_model(_profile(key, slug)), headers=counts)


@endpoint("GET", "POST", "PUT", "PATCH", "DELETE")
def unknown(request: HttpRequest, key: ApiKey) -> HttpResponse:
    message = _("There is no such route. Use /v1/models or /v1/chat/completions.")
    raise ApiError(404, message, code="unknown_url")


@endpoint("POST")
def completions(request: HttpRequest, key: ApiKey) -> HttpResponse:
    body = request.read(MOST_BYTES + 1)
    if len(body) > MOST_BYTES:
        message = _("A request may have at most %(limit)s MB. Upload larger files to a collection.")
        raise ApiError(413, message % {"limit": MOST_BYTES // 2**20}, code="request_too_large")
    with attempting(key, request.headers, body) as attempt:
        counts = count_request(key)
        chat = parse(body)
        profile = _profile(key, chat.model)
        if (text := _without_agent(chat, profile)) is not None:
            return _with(_whole(chat, ClientReply(text)), counts)
        exchange = begin_exchange(member=key.member, profile=profile, request=chat, attempt=attempt)
    if reply := poll_answer(exchange.pk, key.member, after=None).reply:
        record_delivery(exchange_id=exchange.pk, reply=reply)
        return _with(_whole(chat, reply), counts)
    wire = wire_for(chat)
    defer(request, Follower(exchange, wire, request.headers["Authorization"]))
    return HttpResponse(content_type=wire.content_type, headers=counts)


def _without_agent(chat: CompletionRequest, profile: Profile) -> str | None:
    if not (blueprint_named(profile.blueprint).small_talk or chat.last.files) and (
        language := greeting_language(chat.last.request)
    ):
        return greeting(profile, language)
    return background_task_reply(chat)


def _whole(chat: CompletionRequest, reply: ClientReply) -> HttpResponse:
    if reply.error:
        raise reply.error
    wire = wire_for(chat)
    return HttpResponse(wire.opening() + wire.ending(reply), content_type=wire.content_type)
