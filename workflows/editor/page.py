"""The editor's page: the outline of the steps, and the open one's form with its faults."""

from collections.abc import Sequence
from typing import Any

from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from tenants.adminsite.sites import tenant_site
from workflows import definition as d
from workflows.editor.actions import Editing
from workflows.editor.advice import advice_on
from workflows.editor.controls import Part, walk
from workflows.editor.draft import INNER_KINDS, path_of
from workflows.editor.persistence import workflow_profile
from workflows.editor.step_forms import form_of
from workflows.validation import Fault, ValidationResult

ICONS = {
    "ai": "neurology",
    "search": "search",
    "web": "language",
    "calculation": "calculate",
    "loop": "repeat",
    "review": "fact_check",
    "report": "description",
}
ABOUT = {
    "ai": gettext_lazy("A model follows a prompt."),
    "search": gettext_lazy("Finds passages in the documents."),
    "web": gettext_lazy("Finds titles and excerpts on the web."),
    "calculation": gettext_lazy("Makes a table with read-only SQL."),
    "loop": gettext_lazy("Repeats its inner steps for each item or folder."),
    "review": gettext_lazy("Holds the run until a person confirms the answers."),
    "report": gettext_lazy("Assembles the final document."),
}


def editor_page(request: Any, profile_id: int) -> HttpResponse:
    profile = workflow_profile(pk=profile_id)
    editing = (Editing.continued if request.method == "POST" else Editing.begin)(request, profile)
    draft, step = editing.draft, editing.step
    checked = advice_on(draft, actor=request.member, profile=profile)
    parts = editing.refused or form_of(draft, step, editing.offers)
    shown = [fault for fault in checked.errors if editing.strict or not _is_unfinished(draft, fault)]
    return tenant_site.render(
        request,
        "workflows/editor/page.html",
        _("Steps of “%(name)s”") % {"name": profile.name},
        parent=(profile.name, tenant_site.url("agents_profile_change", profile.pk)),
        editing=editing,
        draft=draft.model_dump_json(),
        outline=_outline(draft, None, checked),
        step=step,
        kind=_kind(step.kind) if step else None,
        around=draft.loop_around(editing.open_id),
        step_path=path_of(draft, step),
        parts=parts,
        step_errors=[] if editing.refused else _place(shown, parts, editing.open_id, "errors"),
        step_warnings=_place(checked.warnings, parts, editing.open_id, "warnings"),
        errors=checked.errors if editing.strict and not editing.refused else [],
        warnings=dict.fromkeys(checked.warnings) if editing.saved else [],
    )


def _is_unfinished(draft: d.Definition, fault: Fault) -> bool:
    value = getattr(draft.step(fault.step), fault.field, True)
    return fault.field == "fields" or value in ("", None, [], d.Binding())


def _place(faults: Sequence[Fault], parts: Sequence[Part], step_id: str, level: str) -> list[str]:
    """Put each of a step's faults at its field. Returns those that have none in the form."""
    places = {part.path: part for part in walk(parts) if part.path}
    rest = []
    for fault in dict.fromkeys(fault for fault in faults if fault.step == step_id):
        if fault.field in places:
            getattr(places[fault.field], level).append(fault.message)
        else:
            rest.append(fault.message)
    return rest


def _kind(name: str) -> dict[str, Any]:
    return {"name": name, "title": d.TITLES[name], "icon": ICONS[name], "about": ABOUT[name]}


def _outline(draft: d.Definition, loop: d.LoopStep | None, checked: ValidationResult) -> dict[str, Any]:
    entries = [
        {
            "step": step,
            "kind": _kind(step.kind),
            "path": path_of(draft, step),
            "has_errors": any(fault.step == step.id for fault in checked.errors),
            "has_warnings": any(fault.step == step.id for fault in checked.warnings),
            "inner": _outline(draft, step, checked) if isinstance(step, d.LoopStep) else None,
        }
        for step in (loop or draft).steps
    ]
    most = d.MOST_INNER_STEPS if loop else d.MOST_STEPS
    kinds = [_kind(name) for name in (INNER_KINDS if loop else d.TITLES)] if len(entries) < most else []
    return {"entries": entries, "loop": loop.id if loop else "", "kinds": kinds, "most": most}
