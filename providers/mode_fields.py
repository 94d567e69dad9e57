"""The fields in which a model's form takes its modes."""

from typing import Any

from django import forms
from django.utils.translation import gettext as _

from providers.modes import EFFORTS, FAST, LABELS, LARGEST, MODES


def mode_fields(stored: dict[str, dict[str, Any]]) -> dict[str, forms.Field]:
    words = (_("No reasoning"), _("Minimal"), _("Low"), _("Medium"), _("High"), _("Very high"))
    efforts = [("", _("As the server has it")), *zip(EFFORTS, words, strict=True)]
    fields: dict[str, forms.Field] = {}
    for mode in MODES:
        for name, label in LABELS.items():
            common: Any = {"label": label, "required": False, "initial": stored.get(mode, {}).get(name)}
            fields[f"{mode}_{name}"] = (
                forms.IntegerField(min_value=1, max_value=LARGEST[name], **common)
                if name in LARGEST
                else forms.ChoiceField(choices=efforts, **common)
            )
    return fields


def mode_fieldsets() -> list[Any]:
    always = _("For the AI steps of workflows. Every model has this mode.")
    optional = _("A step can choose this mode once a value is entered here.")
    return [
        (
            _("Mode “%(name)s”") % {"name": title},
            {
                "fields": [tuple(f"{mode}_{name}" for name in LABELS)],
                "description": always if mode == FAST else optional,
            },
        )
        for mode, title in MODES.items()
    ]


def entered_modes(data: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {mode: {name: data.get(f"{mode}_{name}") for name in LABELS} for mode in MODES}
