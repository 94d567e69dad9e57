"""What an admin is told about a definition, in the editor and by REST."""

import re

from django.utils.translation import gettext as _

from agents.models import Profile
from agents.scopes import profile_scope
from tenants.errors import Refusal
from tenants.models import Member
from workflows.definition import AiStep, CalculationStep, Definition
from workflows.kinds import step_kinds
from workflows.steps.calculation import dry_run
from workflows.validation import Fault, ValidationResult, check

_ATTACHMENT = re.compile(r"\b(?:attach|upload|anh[aä]ng|angehängt|beigefügt|hochgeladen)", re.IGNORECASE)


def _expects_files(definition: Definition) -> bool:
    """A prompt speaks of an attachment, or the workflow's AI steps have nothing else to read."""
    steps = [step for step, _loop in definition.walk()]
    asking = [step for step in steps if isinstance(step, AiStep)]
    if any(_ATTACHMENT.search(step.prompt) for step in asking):
        return True
    fetches = any(step.kind in ("search", "web") or isinstance(step, CalculationStep) for step in steps)
    return bool(asking) and not fetches and not any(step.binding.binds for step in asking)


def advice_on(definition: Definition, *, actor: Member, profile: Profile) -> ValidationResult:
    """Missing models or data are warnings and do not prevent saving, since they can be added later."""
    checked = check(definition)
    faulty = {fault.step for fault in checked.errors}
    for step, _loop in definition.walk():
        kind = step_kinds.get(step.kind)
        if kind and kind.lacks and (reason := kind.lacks(step)):
            checked.warnings.append(Fault(step.id, "", reason, step.title))
        elif isinstance(step, CalculationStep) and step.id not in faulty:
            try:
                dry_run(definition, step, profile_scope(actor, profile))
            except Refusal as refusal:
                checked.warnings.append(Fault(step.id, "sql", str(refusal), step.title))
    if not definition.reads_files and _expects_files(definition):
        message = _(
            "No step reads attached files. If members are to attach some, tick “The whole text of the "
            "attached files” in an AI step."
        )
        checked.warnings.append(Fault("", "", message, _("Whole workflow")))
    return checked
