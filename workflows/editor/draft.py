"""Changes to a draft. An entry of any of its lists is named by a path, such as `steps.1.steps.0`."""

from collections.abc import Sequence
from typing import Any

from django.http import QueryDict
from django.utils.translation import gettext as _
from pydantic import ValidationError

from tenants.errors import Refusal
from workflows import definition as d
from workflows.editor.controls import Control, Part, set_at, value_at, walk
from workflows.validation import gives_data, most_items, most_parallel

INNER_KINDS = ("ai", "search", "web", "calculation")


def path_of(draft: d.Definition, step: d.Step | None) -> str:
    """None stands for the workflow as a whole."""
    if step is None:
        return ""
    loop = draft.loop_around(step.id)
    at = [one.id for one in (loop or draft).steps].index(step.id)
    return f"{path_of(draft, loop)}.steps.{at}".removeprefix(".")


def with_entries(
    draft: d.Definition, step: d.Step | None, parts: Sequence[Part], posted: QueryDict
) -> d.Definition | None:
    """The draft with a step's form input applied, or None if a control reports an error."""
    data = draft.model_dump(mode="json")
    values = value_at(data, path_of(draft, step))
    controls = [part for part in walk(parts) if isinstance(part, Control) and part.stored]
    for control in controls:
        try:
            set_at(values, control.path, control.read(posted))
        except Refusal as refusal:
            control.errors.append(str(refusal))
    if step:
        _clear_what_moved(step.model_dump(mode="json"), values)
    try:
        changed = d.Definition.model_validate(data)
    except ValidationError as error:
        for fault in error.errors():
            where = "." + ".".join(map(str, fault["loc"]))
            named = [control for control in controls if where.endswith(f".{control.path}")]
            culprit = max(named, key=lambda control: len(control.path), default=controls[0])
            culprit.errors = culprit.errors or [_validation_message(fault)]
        return None
    return None if any(control.errors for control in controls) else changed


def _validation_message(fault: Any) -> str:
    if fault["type"] == "string_too_long":
        message = _("This has %(count)s characters, and can have at most %(limit)s.")
        return message % {"count": len(fault["input"]), "limit": fault["ctx"]["max_length"]}
    if fault["type"] == "too_long":
        return _("Choose at most %(limit)s.") % {"limit": fault["ctx"]["max_length"]}
    return _("This can no longer be chosen. Choose again.")


def _clear_what_moved(old: dict[str, Any], new: dict[str, Any]) -> None:
    """Clears what was selected inside a linked step when the link now points to another step."""
    if new.get("answers") and not new["answers"]["step"]:
        new["answers"] = None
    pairs = [(old.get("answers"), new.get("answers"))]
    for name in ("context", "parts", "tables"):
        pairs += zip(old.get(name, ()), new.get(name, ()), strict=True)
    for before, after in pairs:
        if before and after and before["step"] != after["step"]:
            after.update({"path": ""} if "path" in after else {"inner": None})
    for link, picked in (("list_step", "path"), ("list_step", "label_field"), ("names_step", "names_path")):
        if old.get(link) != new.get(link):
            new[picked] = ""


def moved(draft: d.Definition, path: str, by: int) -> tuple[d.Definition, str]:
    """Also gives the entry's new path."""
    data = draft.model_dump(mode="json")
    above, _dot, at = path.rpartition(".")
    entries = value_at(data, above)
    to = min(max(int(at) + by, 0), len(entries) - 1)
    entries.insert(to, entries.pop(int(at)))
    return d.Definition.model_validate(data), f"{above}.{to}"


def removed(draft: d.Definition, path: str) -> tuple[d.Definition, Any]:
    """Also gives the entry. What points to it stays, and shows as missing."""
    data = draft.model_dump(mode="json")
    above, _dot, at = path.rpartition(".")
    entry = value_at(data, above).pop(int(at))
    return d.Definition.model_validate(data), entry


def inserted(draft: d.Definition, path: str, entry: Any) -> d.Definition:
    data = draft.model_dump(mode="json")
    above, _dot, at = path.rpartition(".")
    value_at(data, above).insert(int(at), entry)
    return d.Definition.model_validate(data)


def added(draft: d.Definition, step: d.Step | None, name: str, what: str) -> tuple[d.Definition, Any]:
    """With a new entry at the end of a step's list `name`. Also gives the entry."""
    path = f"{path_of(draft, step)}.{name}".removeprefix(".")
    count = len(value_at(draft.model_dump(mode="json"), path))
    entry: Any = {}
    if name == "steps":
        loop = step if isinstance(step, d.LoopStep) else None
        if count >= (most := d.MOST_INNER_STEPS if loop else d.MOST_STEPS):
            raise Refusal(_("There can be at most %(limit)s steps here.") % {"limit": most})
        entry = {"id": draft.new_id(what), "kind": what, **_defaults(draft, loop, what)}
    elif name == "result":
        entry = what
    elif name in ("context", "parts"):
        entry = {"step": what}
    elif name == "tables":
        entry = {"step": what, "name": what}
    return inserted(draft, f"{path}.{count}", entry), entry


def _defaults(draft: d.Definition, loop: d.LoopStep | None, kind: str) -> dict[str, Any]:
    """Likely defaults for a new step at this position."""
    earlier: Sequence[d.Step] = (loop or draft).steps
    values: dict[str, Any] = {}
    if twins := sum(step.kind == kind for step, _loop in draft.walk()):
        titles = {step.title for step, _loop in draft.walk()}
        names = (f"{d.TITLES[kind]} {number}" for number in range(twins + 1, twins + len(titles) + 2))
        values["name"] = next(name for name in names if name not in titles)
    if kind == "ai" and earlier:
        values["context"] = [{"step": earlier[-1].id}]
    if loop and loop.source == "folders" and kind in ("ai", "search"):
        values["binding"] = {"current_folder": True}
    if loop and loop.source == "list" and kind in ("search", "web"):
        values["query"] = "{{item}}"
    if kind == "loop":
        usual, lists = d.LoopStep(id="usual"), [step.id for step in earlier if gives_data(step)]
        values |= {"list_step": lists[-1]} if lists else {"source": "folders"}
        values["parallelism"] = min(usual.parallelism, most_parallel())
        values["max_items"] = min(usual.max_items, most_items())
    return values
