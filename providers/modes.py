"""A chat model's modes: named presets of reasoning effort, output limit and timeout."""

from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from providers.models import Endpoint
from tenants.errors import Refusal

FAST = "fast"
MODES = {
    FAST: gettext_lazy("Fast"),
    "thorough": gettext_lazy("Thorough"),
    "deep": gettext_lazy("Deep analysis"),
}
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh")
LARGEST = {"max_tokens": 1_000_000, "timeout": 7200}
LABELS = {
    "reasoning_effort": gettext_lazy("Reasoning effort"),
    "max_tokens": gettext_lazy("Output limit in tokens"),
    "timeout": gettext_lazy("Timeout in seconds"),
}


@dataclass(frozen=True)
class Preset:
    """Empty fields fall back to the server's and the platform's defaults."""

    reasoning_effort: str = ""
    max_tokens: int | None = None
    timeout: float | None = None


def modes_of(endpoint: Endpoint | None) -> list[str]:
    """Every model has Fast, and each other mode for which a value is entered."""
    return [mode for mode in MODES if mode == FAST or (endpoint and mode in endpoint.modes)]


def preset_for(endpoint: Endpoint | None, mode: str) -> Preset:
    """The mode's preset, or Fast's if the model lacks the mode. No endpoint means the environment's model."""
    stored = endpoint.modes if endpoint else {}
    return Preset(**stored.get(mode, stored.get(FAST, {})))


def checked_modes(given: Any) -> dict[str, dict[str, Any]]:
    """Validates modes and normalises them for storage: drops empty values and empty modes."""
    if not _has_only(given, MODES) or not all(_has_only(one or {}, LABELS) for one in given.values()):
        message = _("The modes are %(modes)s, each with any of: %(values)s.")
        raise Refusal(message % {"modes": ", ".join(MODES), "values": ", ".join(LABELS)})
    modes = {}
    for mode, values in given.items():
        if entered := {name: value for name, value in (values or {}).items() if value not in (None, "")}:
            modes[mode] = entered
        for name, value in entered.items():
            if problem := _problem(name, value):
                raise Refusal(f"{MODES[mode]}, {LABELS[name]}: {problem}")
    return modes


def _has_only(given: Any, keys: dict[str, Any]) -> bool:
    return isinstance(given, dict) and given.keys() <= keys.keys()


def _problem(name: str, value: Any) -> str:
    if name not in LARGEST:
        return "" if value in EFFORTS else _("Choose from: %(names)s.") % {"names": ", ".join(EFFORTS)}
    if type(value) is int and 1 <= value <= LARGEST[name]:
        return ""
    return _("Enter a whole number from 1 to %(limit)s.") % {"limit": LARGEST[name]}
