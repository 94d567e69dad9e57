"""What an admin is told about a definition, in the editor and by REST."""

from django.utils.translation import gettext as _

from agents.models import Profile
from agents.scopes import profile_scope
from tenants.errors import Refusal
from tenants.models import Member
from workflows.definition import CalculationStep, Definition
from workflows.kinds import step_kinds
from workflows.steps.calculation import rehearse
from workflows.validation import Checked, Fault, check


def advice_on(definition: Definition, *, actor: Member, profile: Profile) -> Checked:
    """What the platform or the data lack does not prevent saving, since it can be added later."""
    checked = check(definition)
    faulty = {fault.step for fault in checked.errors}
    for step, _loop in definition.walk():
        kind = step_kinds.get(step.kind)
        if kind and kind.lacks and (reason := kind.lacks(step)):
            checked.warnings.append(Fault(step.id, "", reason, step.title))
        elif isinstance(step, CalculationStep) and step.id not in faulty:
            try:
                rehearse(definition, step, profile_scope(actor, profile))
            except Refusal as refusal:
                checked.warnings.append(Fault(step.id, "sql", str(refusal), step.title))
    if definition.steps and not definition.reads_files:
        message = _(
            "No step reads attached files. If members are to attach some, tick “The whole text of the "
            "attached files” in an AI step."
        )
        checked.warnings.append(Fault("", "", message, _("Whole workflow")))
    return checked
