"""A report as a file, limited to what its reader may currently read."""

from uuid import UUID

from django.http import HttpResponse
from django.utils import translation
from django.utils.text import slugify
from django.utils.translation import gettext as _

from agents.downloads import attachment
from agents.markdown import blocks, link
from agents.threads import own_message
from knowledge.provenance import lost
from knowledge.scope import Scope, not_available
from tenants.audit import audit
from tenants.errors import NotAvailable
from tenants.models import Member
from workflows.definition import ReportStep
from workflows.models import Result, State
from workflows.output_access import shown_sources, stored_output
from workflows.outputs import Output, no_longer_available, without
from workflows.review.markup import inert
from workflows.settings import RUN_KIND, definition_of

FORMS = {
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "md": "text/markdown; charset=utf-8",
}


def readable_report(result: Result, scope: Scope) -> Output:
    """A part that was erased with a document is replaced by a notice."""
    output = stored_output(result)
    if rest := without(output, lost(scope, output.documents)):
        return rest
    raise NotAvailable(no_longer_available())


def _source_list(output: Output, scope: Scope) -> str:
    lines = [f"[{one.number}] {link(one.label, one.url)}" for one in shown_sources(output.sources, scope)]
    return blocks(f"## {_('Sources')}", *lines) if lines else ""


def download_report(*, member: Member, run_id: UUID | str, step_id: str | None, form: str) -> HttpResponse:
    """Without a step, the run's last report."""
    message, scope = own_message(member, run_id), Scope.for_member(member)
    run = message.run
    if form not in FORMS:
        raise not_available(form)
    steps = definition_of(run).steps if run.kind == RUN_KIND else []
    reports = {step.id: step for step in steps if isinstance(step, ReportStep) and step_id in (None, step.id)}
    result = Result.objects.filter(run=run, step__in=reports, state=State.DONE).last()
    if result is None:
        raise NotAvailable(_("This answer has no report, or none yet."))
    step = reports[result.step]
    with translation.override(run.language):
        output = readable_report(result, scope)
        text = blocks(output.text, _source_list(output, scope) if step.list_sources else "")
        title = message.thread.profile.name if message.thread.profile else step.title
    if form == "docx":
        from workflows.review.as_docx import as_docx

        data = as_docx(text, title=title, language=run.language)
    else:
        data = (inert(text) + "\n").encode()
    audit(member, "report.downloaded", run=str(run.pk), format=form)
    name = f"{slugify(title, allow_unicode=True)[:60] or 'report'}-{run.created_at:%Y-%m-%d}.{form}"
    return attachment(data, FORMS[form], name)
