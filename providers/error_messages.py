"""Maps model error codes to user-facing messages."""

from django.apps import apps
from django.utils.translation import gettext


def gettext_noop(message: str) -> str:
    # Django's own needs settings, and the client also runs without any.
    return message


MESSAGES = {
    "failed": gettext_noop("The call to the model failed. Try again."),
    "prompt_too_long": gettext_noop(
        "The text is too long for the model. Ask for less at once, or choose a model with a larger context."
    ),
    "prompt_cut": gettext_noop(
        "The text does not fit the context of the model's server, which would shorten it. An admin can raise "
        "the context there; in Ollama, with OLLAMA_CONTEXT_LENGTH."
    ),
    "cut_off": gettext_noop(
        "The model's reply was cut off. Ask for less at once, or choose a model that gives longer replies."
    ),
    "bad_reply": gettext_noop(
        "The model did not reply in the required form. Try again, or choose a more capable model."
    ),
    "empty_reply": gettext_noop("The model's reply was empty. Try again, or choose a more capable model."),
    "garbled": gettext_noop(
        "The model server's answer could not be read. Check that its address is that of an "
        "OpenAI-compatible API; most end in /v1."
    ),
    "unavailable": gettext_noop("The model server has a fault. Try again later."),
    "rate_limited": gettext_noop(
        "The model server takes no more requests at the moment. Try again later, or lower the number of "
        "concurrent model calls."
    ),
    "timeout": gettext_noop(
        "The model did not answer in time. Try again; for a slow model, an admin can raise "
        "AUSLESE_MODEL_TIMEOUT."
    ),
    "unreachable": gettext_noop(
        "The model server cannot be reached. Check that it is running and that its address is right."
    ),
    "dropped": gettext_noop("The connection to the model server broke off. Try again."),
    "refused": gettext_noop("The model server refused the request. Its log may say why."),
    "bad_key": gettext_noop("The model server did not accept the API key. An admin must check it."),
    "not_found": gettext_noop(
        "The model server does not know this model or address. An admin must check both; most "
        "addresses end in /v1."
    ),
    "quota": gettext_noop("The account at the model's provider has no credit left. Top it up there."),
    "redirect": gettext_noop(
        "The model server redirects to another address, and redirects are not followed. An admin "
        "must enter the final address."
    ),
    "filtered": gettext_noop("The model declined to answer for this content. Choose another model."),
    "no_tools": gettext_noop(
        "This model or its server cannot call tools. Choose another model, or switch tool calls on in the "
        "server."
    ),
    "bad_address": gettext_noop(
        "The model's address is not valid. It must begin with http:// or https:// and hold no user name or "
        "password."
    ),
    "address_not_allowed": gettext_noop(
        "The model's address is not among those allowed for this tenant. A sysadmin can allow it."
    ),
    "bad_setting": gettext_noop(
        "An environment variable must be a number above zero. An admin must correct it."
    ),
    "endpoint_gone": gettext_noop(
        "The chosen model is no longer available. An admin must choose another one."
    ),
    "budget_spent": gettext_noop("This month's tokens are spent. An admin can raise the limit."),
    "key_unreadable": gettext_noop(
        "The model's stored API key cannot be used, because the model's address or this installation's "
        "secret has changed. An admin must enter it again."
    ),
}


def code_of(reason: str) -> str:
    """The error code for a message in the current language, or "" if it is not one of these messages."""
    return next((code for code in MESSAGES if reason.startswith(model_error_message(code))), "")


def model_error_message(code: str, detail: str = "") -> str:
    message = _translated(MESSAGES.get(code, MESSAGES["failed"]))
    return f"{message} ({detail})" if detail else message


def parameter_label(name: str) -> str:
    return _translated(gettext_noop("parameter %(name)s")) % {"name": name}


def _translated(message: str) -> str:
    return gettext(message) if apps.ready else message
