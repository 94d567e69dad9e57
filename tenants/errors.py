"""Exceptions whose message is shown to the user."""

from django.utils.translation import gettext as _


class Refusal(Exception):
    """The request cannot be carried out; the message names the cause and the next step."""

    # The HTTP status code for this error.
    status = 400


class NotAvailable(Refusal):
    """Something is missing or forbidden. The message never tells which."""

    status = 404


class Forbidden(Refusal):
    """The person may see the thing, but lacks the role for this action."""

    status = 403


class Suspended(Forbidden):
    """The tenant is suspended, or is being deleted."""


class Conflict(Refusal):
    """The request conflicts with the current state, for example after a concurrent edit."""

    status = 409


class Busy(Refusal):
    """The request is valid, but the server is at capacity."""

    status = 503


def no_such_entry() -> NotAvailable:
    return NotAvailable(_("This entry does not exist, or no longer does."))
