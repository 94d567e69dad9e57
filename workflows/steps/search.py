"""The step Web search."""

from urllib.parse import quote

from django.utils.translation import gettext as _

from agents.markdown import blocks, escaped
from jobs.models import Queue
from jobs.slots import release_connection
from workflows.definition import WebStep
from workflows.editor.searxng import search_web, web_search_is_set
from workflows.kinds import StepKind, register
from workflows.outputs import Output, OutputSource
from workflows.steps.context import StepContext, step_job


def _search_web(task: StepContext) -> Output:
    query = " ".join(task.filled(task.step.query).split())
    release_connection()
    hits = search_web(query, limit=task.step.limit, language=task.run.language)
    texts = [
        blocks(f"**{escaped(hit.title or hit.url)}** [{number}]", escaped(hit.snippet))
        for number, hit in enumerate(hits, 1)
    ]
    results = [{"title": hit.title, "url": hit.url, "text": hit.snippet} for hit in hits]
    return Output(
        text=blocks(*texts) or _("The search found nothing."),
        data={"query": query, "results": results},
        sources=[OutputSource(url=quote(hit.url, safe=":/?#[]@!$&'*+,;=%"), title=hit.title) for hit in hits],
        documents=sorted(task.documents),
        copied=sorted(task.copied),
    )


def _lacks_endpoint(step: WebStep) -> str:
    return "" if web_search_is_set() else _("No web search is set up. A sysadmin can set one.")


register(StepKind("web", step_job("workflows.web", Queue.MODEL, _search_web), lacks=_lacks_endpoint))
