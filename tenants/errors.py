"""Refusals whose text is meant for the person who asked."""

from django.utils.translation import gettext as _


class Refusal(Exception):
    """The request cannot be carried out; the message names the cause and the next step."""

    # What a door that speaks HTTP answers.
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
    """What the person saw, or sent before, is no longer how it stands."""

    status = 409


class Busy(Refusal):
    """Nothing is wrong with the request, but the server has no room for it just now."""

    status = 503


def no_such_entry() -> NotAvailable:
    return NotAvailable(_("This entry does not exist, or no longer does."))
