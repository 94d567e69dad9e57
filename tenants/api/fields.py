"""Shared serializer fields, and rejection of unknown fields."""

from collections.abc import Collection, Mapping
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers


class ByName(serializers.SlugRelatedField[Any]):
    """Validates the name as text first: DRF would pass a NUL on to PostgreSQL, which rejects it."""

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(serializers.CharField().run_validation(data))


def refuse_unknown(serializer: Any, also: Collection[str] = ()) -> None:
    """A misspelt `filter` or `is_admin` would otherwise look as if it had been obeyed."""
    if fault := _unknown(serializer, serializer.initial_data, also):
        raise serializers.ValidationError(fault)


def _unknown(field: Any, data: Any, also: Collection[str] = ()) -> dict[Any, Any] | None:
    if isinstance(field, serializers.ListSerializer) and isinstance(data, list):
        parts: list[Any] = [(index, field.child, part) for index, part in enumerate(data)]
    elif isinstance(field, serializers.Serializer) and isinstance(data, Mapping):
        if unknown := sorted(data.keys() - field.fields.keys() - set(also)):
            known = ", ".join(name for name, inner in field.fields.items() if not inner.read_only)
            return {unknown[0][:50]: [_("Expected one of %(names)s.") % {"names": known}]}
        parts = [(name, inner, data.get(name)) for name, inner in field.fields.items() if not inner.read_only]
    else:
        return None
    return next(({name: fault} for name, inner, part in parts if (fault := _unknown(inner, part))), None)
