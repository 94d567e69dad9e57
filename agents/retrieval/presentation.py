"""An answer's sources and transparency view as HTML, Markdown and JSON."""

from typing import Any

from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from agents.blueprints import Appendix
from agents.markdown import absolute, blocks, escaped, link
from agents.models import Message
from agents.retrieval.report import CitedPassage, RetrievalReport
from knowledge.scope import Scope


def render_result(message: Message, scope: Scope) -> str:
    account = RetrievalReport.of(message, scope) if message.run.ended else None
    return render_to_string("retrieval/result.html", {"account": account}) if account else ""


def _source_line(source: CitedPassage, *, with_sentence: bool) -> str:
    place = source.document.path
    if source.page:
        place += ", " + _("page %(page)s") % {"page": source.page}
    line = f"- [{source.passage.number}] {link(place, source.url)}"
    if source.passage.verdict not in ("", source.passage.Verdict.SUITABLE):
        line += f" ({source.passage.get_verdict_display()})"
    if source.replaced_by:
        line += " ({})".format(_("superseded by %(path)s") % {"path": escaped(source.replaced_by.path)})
    if with_sentence:
        before, sentence, after = map(escaped, source.around_sentence)
        line += ": " + " ".join(filter(None, (before, sentence and f"**{sentence}**", after)))
    return line


def as_markdown(message: Message, scope: Scope) -> Appendix:
    if (account := RetrievalReport.of(message, scope)) is None:
        return Appendix()
    lines = [_source_line(one, with_sentence=account.retrieval.shows_passages) for one in account.sources]
    listing = blocks(f"**{_('Sources')}**", "\n".join(lines)) if lines else ""
    extra = {"sources": [_source_json(source) for source in account.sources], "notices": account.notices}
    return Appendix(blocks(*map(escaped, account.notices), listing), extra)


def _place_json(source: CitedPassage) -> dict[str, Any]:
    passage = source.passage
    return {
        "number": passage.number,
        "path": source.document.path,
        "page": passage.page,
        "url": absolute(source.url),
    } | ({"superseded_by": source.replaced_by.path} if source.replaced_by else {})


def _source_json(source: CitedPassage) -> dict[str, Any]:
    return {
        **_place_json(source),
        "text": "".join(source.pieces),
        "verdict": source.passage.verdict or None,
        "sentence": source.sentence or None,
        "cited": source.cited,
    }


def as_json(account: RetrievalReport) -> dict[str, Any]:
    return {
        "agentic": account.retrieval.agentic,
        "notices": account.notices,
        "sources": [_source_json(source) for source in account.sources],
        "searches": [
            {
                "round": one.round,
                "tool": one.tool,
                "query": one.query,
                "found": [*map(_place_json, one.found)],
            }
            for one in account.searches
        ],
        "verdicts": [_source_json(source) for source in account.judged],
        "steps": [
            {
                "step": step.step,
                "model": step.model,
                **vars(step.usage),
                "cost": f"{step.cost:.6f}" if step.currency else None,
                "currency": step.currency or None,
                "seconds": round(step.seconds, 3),
            }
            for _title, step in account.steps
        ],
    }
