"""Finds a loop's items: the entries of a list, or folders."""

from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from jobs.models import Run
from tenants.errors import Refusal
from workflows.definition import Link, LoopStep
from workflows.figures import format_numbers
from workflows.models import Item
from workflows.output_access import linked
from workflows.outputs import Output
from workflows.placeholders import NoSuchPath, as_text, at_path, list_at
from workflows.settings import definition_of
from workflows.steps.folders import LoopFolder, pick
from workflows.validation import no_field, no_list

# The label length for an entry without a label field. The model still gets the whole entry.
LONGEST_OWN_LABEL = 200


@dataclass
class LoopItems:
    items: list[Item]
    # The output that they were taken from or named in.
    origin: Output = field(default_factory=Output)
    notices: list[str] = field(default_factory=list)


def from_list(run: Run, loop: LoopStep) -> LoopItems:
    source = definition_of(run).step(loop.list_step)
    assert source is not None
    origin = linked(run, Link(step=source.id))
    try:
        entries = list_at(origin.whole_data, loop.path)
    except NoSuchPath:
        raise Refusal(no_list(source, loop.path)) from None
    items = [
        Item(label=_label(entry, loop.label_field, number), value=entry, documents=origin.documents)
        for number, entry in enumerate(entries, 1)
    ]
    return LoopItems(items, origin, origin.notices)


def _label(entry: Any, label_field: str, number: int) -> str:
    try:
        label = " ".join(as_text(format_numbers(at_path(entry, label_field))).split())
    except NoSuchPath:
        raise Refusal(no_field(label_field)) from None
    if isinstance(entry, dict) and not label_field and len(label) > LONGEST_OWN_LABEL:
        label = label[:LONGEST_OWN_LABEL] + "…"
    return label or _("Item %(number)s") % {"number": number}


def from_folders(run: Run, loop: LoopStep, places: list[LoopFolder]) -> LoopItems:
    found, named, unmatched = LoopItems([]), places, list[str]()
    if loop.names_step:
        found.origin = linked(run, Link(step=loop.names_step))
        named, unmatched = pick(places, _names(found.origin, loop.names_path))
    kept = [place for place in named if not (place.empty and loop.skip_empty)]
    found.items = [Item(label=place.label, folder_id=place.id) for place in kept]
    if count := len(places) - len(named):
        message = ngettext(
            "%(count)s folder was skipped because it was not named.",
            "%(count)s folders were skipped because they were not named.",
            count,
        )
        found.notices.append(message % {"count": count})
    if count := len(named) - len(kept):
        message = ngettext(
            "%(count)s folder was skipped because it holds no document.",
            "%(count)s folders were skipped because they hold no document.",
            count,
        )
        found.notices.append(message % {"count": count})
    if unmatched:
        names = ", ".join(f"“{name}”" for name in unmatched)
        found.notices.append(_("These names matched no folder: %(names)s.") % {"names": names})
    return found


def _names(origin: Output, path: str) -> str:
    def texts(value: Any) -> list[str]:
        if isinstance(value, dict | list):
            return [
                text for one in (value.values() if isinstance(value, dict) else value) for text in texts(one)
            ]
        return [as_text(value)]

    try:
        return origin.text if origin.data is None else "\n".join(texts(at_path(origin.whole_data, path)))
    except NoSuchPath:
        raise Refusal(no_field(path)) from None
