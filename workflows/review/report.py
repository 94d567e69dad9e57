"""The step Report: earlier steps' texts as they are, between a heading, an introduction and a closing."""

from dataclasses import replace

from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext as _

from agents.blueprints import Appendix
from agents.markdown import absolute, escaped, link
from agents.prose import as_html
from jobs.models import Run
from knowledge.scope import Scope
from tenants.errors import Refusal
from workflows import engine
from workflows.definition import Link, ReportStep
from workflows.kinds import StepKind, register
from workflows.models import Result, State
from workflows.output_access import fill, link_before, linked
from workflows.outputs import Output, OutputSource, Section, joined, of_sections, with_sources
from workflows.placeholders import filled
from workflows.review.downloads import FORMS, readable_report
from workflows.review.markup import as_plain, self_contained
from workflows.settings import definition_of


def _own_text(run: Run, text: str) -> Output:
    """The admin's Markdown. A step's text keeps its sources in it, and any other value stays plain text."""
    known: dict[OutputSource, int] = {}

    def value_of(name: str, path: str) -> str:
        if name == "request" or path:
            return as_plain(fill(run, "{{" + ".".join(filter(None, [name, path])) + "}}", shown=True).text)
        return with_sources(self_contained(linked(run, Link(step=name))), known)

    return replace(fill(run, text), text=filled(text, value_of), sources=list(known))


def _start(run: Run, step: ReportStep, result: Result) -> None:
    heading = fill(run, step.heading, shown=True)
    title = replace(heading, text=f"# {escaped(heading.text)}" if heading.text.strip() else "")
    parts = [linked(run, one) for one in step.parts or [link_before(run, step.id)]]
    # The parts stay apart in `sections`, so that a download can withhold one and keep the others.
    sections = [Section("", title), Section("", _own_text(run, step.introduction))]
    for part in parts:
        sections += part.sections or [Section("", part)]
    sections.append(Section("", _own_text(run, step.closing)))
    sections = [
        replace(one, output=self_contained(one.output))
        for one in sections
        if one.label or one.error or one.output.text.strip()
    ]
    whole = of_sections(sections)
    engine.finish(run, result, replace(whole, data=None, notices=joined(parts).notices))


def _urls(run: Run, step: ReportStep) -> dict[str, str]:
    return {form: reverse("review:report", args=[run.pk, step.id, form]) for form in FORMS}


def _render(run: Run, step: ReportStep, result: Result, scope: Scope) -> str:
    if result.state != State.DONE:
        return ""
    own = scope.member is not None and scope.member.pk == run.member_id
    context: dict[str, object] = {"urls": _urls(run, step) if own else None}
    # The last step's text is the answer, which the chat shows anyway.
    if definition_of(run).steps[-1].id != step.id:
        try:
            context["prose"] = as_html(readable_report(result, scope).text)
        except Refusal as refusal:
            context = {"withheld": str(refusal)}
    return render_to_string("review/report.html", context)


def _as_markdown(run: Run, step: ReportStep, result: Result, scope: Scope) -> Appendix:
    urls = _urls(run, step)
    links = [link(_("Download as DOCX"), urls["docx"]), link(_("Download as Markdown"), urls["md"])]
    return Appendix(" · ".join(links), {"report": {form: absolute(url) for form, url in urls.items()}})


register(StepKind("report", _start, render=_render, as_markdown=_as_markdown))
