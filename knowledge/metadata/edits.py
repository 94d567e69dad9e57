"""The metadata that editors give a document."""

import json
from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from knowledge.metadata import values as stored
from knowledge.metadata.comparable import is_scalar, spelled
from knowledge.metadata.facts import FACTS
from knowledge.metadata.values import Origin, as_list, key_of
from knowledge.models import Document, Role
from knowledge.scope import not_available
from knowledge.sharing import require_role
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.models import Member
from tenants.storable import one_line


@transaction.atomic
def set_user_metadata(
    *, actor: Member | None, document: Document, values: object, replace: bool = False
) -> None:
    """An empty value removes its key. Keys that are not named stay, unless `replace`."""
    require_role(actor, document, Role.EDITOR)
    changes = checked(values)
    if not stored.lock_document(document):
        raise not_available(document.pk)
    before = stored.stored_values(document, Origin.USER)
    pairs = [*([] if replace else before.items()), *changes.items()]
    merged = {key_of(name): (name, value) for name, value in pairs}
    after = {name: value for name, value in merged.values() if value is not None}
    _require_few(after)
    # As JSON, because True equals 1 in Python.
    if json.dumps(after) != json.dumps(before):
        stored.store(document=document, origin=Origin.USER, values=after)
        audit(actor, "document.described", collection=document.collection.name, document=document.pk)


def describe_uploaded(*, actor: Member | None, documents: list[Document], values: Mapping[str, Any]) -> None:
    """Saves metadata that was validated before the upload, so that invalid metadata stores no file."""
    for document in documents if values else []:
        set_user_metadata(actor=actor, document=document, values=values)


def checked(values: object) -> dict[str, Any]:
    """Takes an object or its JSON. An empty value becomes None."""
    if isinstance(values, str):
        try:
            values = json.loads(values or "{}")
        except (ValueError, RecursionError):
            values = None
    if not isinstance(values, Mapping):
        raise Refusal(_('Metadata is a JSON object, such as {"customer": "Acme", "year": 2025}.'))
    _require_few(values)
    return {_name(name): _value(_name(name), value) for name, value in values.items()}


def as_lines(values: Mapping[str, Any]) -> str:
    return "\n".join(f"{name}: {text}" for name, value in values.items() for text in _typed(value))


def from_lines(text: str, before: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Reads `key: value` lines. A repeated key makes a list, and what is unchanged keeps its type."""
    found: dict[str, tuple[str, list[str]]] = {}
    for number, line in enumerate(text.splitlines(), 1):
        name, colon, value = (part.strip() for part in line.partition(":"))
        if colon:
            found.setdefault(key_of(name), (name, []))[1].append(value)
        elif name:
            raise Refusal(
                _("Line %(number)d has no colon. Write it like “Customer: Acme”.") % {"number": number}
            )
    values = {name: texts if len(texts) > 1 else texts[0] for name, texts in found.values()}
    kept = {name: old for name, old in (before or {}).items() if _typed(old) == as_list(values.get(name))}
    return checked(values | kept)


def _typed(value: Any) -> list[str]:
    return [spelled(one) for one in as_list(value)]


def _require_few(values: Mapping[str, Any]) -> None:
    if len(values) > stored.MOST_KEYS:
        raise Refusal(_("A document can be given at most %(most)d keys.") % {"most": stored.MOST_KEYS})


def _name(given: str) -> str:
    name = one_line(given)
    if not key_of(name) or len(name) > stored.LONGEST_KEY or name.startswith("$") or ":" in name:
        message = _(
            "“%(key)s” cannot be a key. Use 1 to %(most)d characters, no colon, and no $ at the start."
        )
        raise Refusal(message % {"key": name[: stored.LONGEST_KEY], "most": stored.LONGEST_KEY})
    if key_of(name) in FACTS:
        raise Refusal(
            _("Every document has “%(key)s” already, and it cannot be set. Choose another key.")
            % {"key": name}
        )
    return name


def _value(name: str, value: Any) -> Any:
    given = [one_line(one) if isinstance(one, str) else one for one in as_list(value)]
    elements = [one for one in given if one is not None and one != ""]
    fits = all(is_scalar(one) and len(str(one)) <= stored.LONGEST_VALUE for one in elements)
    if not fits or len(elements) > stored.MOST_ELEMENTS:
        message = _(
            "The value of “%(key)s” must be a text of up to %(length)d characters, a number, true or false, "
            "or a list of up to %(most)d of them."
        )
        raise Refusal(message % {"key": name, "length": stored.LONGEST_VALUE, "most": stored.MOST_ELEMENTS})
    if not elements:
        return None
    return elements if isinstance(value, list | tuple) else elements[0]
