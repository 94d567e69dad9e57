"""Finds the collection that a tool call names, with one refusal for missing and for forbidden ones."""

from django.utils.translation import gettext as _

from knowledge.models import Collection
from knowledge.scope import Scope
from tenants.errors import NotAvailable, Refusal


def no_access(name: str) -> NotAvailable:
    message = _("No access to collection '%(name)s'. Ask someone who has access to it. Do not try again.")
    return NotAvailable(message % {"name": name[:200]})


def collection_named(scope: Scope, name: str) -> Collection:
    try:
        return scope.collection(name.strip().removeprefix("#"))
    except NotAvailable:
        raise no_access(name) from None


def document_collection_named(scope: Scope, name: str) -> Collection:
    collection = collection_named(scope, name)
    if collection.datasets:
        message = _("“%(name)s” holds datasets, which have no passages. Query it with the SQL tools.")
        raise Refusal(message % {"name": collection.name})
    return collection
