"""Starts, stops and deletes evaluations, and reads their documents apart from all that a table keeps."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from extraction.llm.reader import read_document
from extraction.models import Entry
from extraction.pipeline.outcomes import storable
from extraction.pipeline.readers import Reader, plan_to_read
from extraction.pipeline.rule_reading import read_by_rules
from extraction.plan import Plan
from extraction.records import Reading
from extraction.rules.part_readings import read_in_parts
from extraction.settings import ExtractionSettings
from jobs.models import Job, Queue, Run
from jobs.registry import RunData, RunKind, run_kinds
from jobs.runs import OPEN_STATES, add_jobs, end_run, starting, stop_run
from jobs.slots import release_connection
from jobs.work import Work, job
from knowledge.contents import parsed
from knowledge.models import Document
from knowledge.scope import not_available
from providers.choice import ModelChoice, choose, model_errors_as_job_errors, model_for
from providers.embeddings.choice import embedder_for
from providers.types import ModelError, Task
from tables.evaluation.checked_documents import MOST_DOCUMENTS
from tables.evaluation.estimates import estimate
from tables.evaluation.models import Candidate, CandidateReading, CandidateRecipe, Evaluation
from tables.following.places import lock
from tables.following.runs import settings_of, slots_for
from tables.results.access import OpenTable, open_table, require_role
from tables.results.models import Role
from tenants.audit import audit
from tenants.errors import Refusal

RUN_KIND, BY_RULES, WITH_MODEL = "evaluation", "evaluation.rules", "evaluation.model"
MOST_CANDIDATES = 6
FILES_PER_JOB = 25
# A document and its content.
File = tuple[int, int]


class EvaluationData(RunData):
    plan: Plan
    settings: dict[str, Any]
    documents: int


def evaluations_of(opened: OpenTable) -> QuerySet[Evaluation]:
    """The member's own, the latest first."""
    require_role(opened.member, opened.table, Role.EDITOR)
    return opened.table.evaluations.filter(member=opened.member).select_related("run").order_by("-pk")


def evaluation_of(opened: OpenTable, evaluation_id: int) -> Evaluation:
    if evaluation := evaluations_of(opened).filter(pk=evaluation_id).first():
        return evaluation
    raise not_available(evaluation_id)


@transaction.atomic
def start_evaluation(
    opened: OpenTable, *, models: Sequence[str], documents: int = MOST_DOCUMENTS, by_operator: bool = False
) -> Evaluation:
    """It reads with the member's rights, also if the operator starts it."""
    following = lock(opened.table.pk)
    if evaluations_of(opened).filter(run__state__in=OPEN_STATES).exists():
        raise Refusal(_("Your last comparison is still running. Wait for it, or stop it."))
    offered = estimate(opened, documents=documents, by_operator=by_operator)
    offered.require_documents()
    offers = {offer.name: offer for offer in map(offered.named, models)}.values()
    if not 1 <= len(offers) <= MOST_CANDIDATES:
        raise Refusal(_("Choose between 1 and %(most)s models.") % {"most": MOST_CANDIDATES})
    files, settings = offered.sample.files, settings_of(following).model_dump(mode="json")
    data = EvaluationData(plan=opened.findings.plan, settings=settings, documents=len(files))
    with starting(RUN_KIND, member=opened.member, data=data, **slots_for(following)) as run:
        evaluation = Evaluation.objects.create(table=opened.table, member=opened.member, run=run)
        candidates = [
            evaluation.candidates.create(
                name=offer.name,
                fingerprint=_fingerprint(offer.name, offer.choice),
                endpoint_id=offer.endpoint.pk if offer.endpoint else None,
            )
            for offer in offers
        ]
        places = [(file.document_id, file.content_id) for file in files]
        for kind, size in ((BY_RULES, FILES_PER_JOB), (WITH_MODEL, 1)):
            # Document by document, so that one that is stopped has something to compare.
            own = [one.pk for one in candidates if bool(one.fingerprint) == (kind == WITH_MODEL)]
            batches = (places[first : first + size] for first in range(0, len(places), size))
            add_jobs(run, kind, ({"candidate": pk, "files": each} for each in batches for pk in own))
    details = {"table": opened.table.pk, "models": ", ".join(offer.name for offer in offers)}
    audit(None if by_operator else opened.member, "table.evaluated", documents=len(files), **details)
    return evaluation


def _fingerprint(name: str, choice: ModelChoice | None) -> str:
    try:
        return choice.connection().fingerprint if choice else ""
    except ModelError as error:
        raise Refusal(f"{name}: {error}") from error


@transaction.atomic
def delete_evaluation(evaluation: Evaluation) -> None:
    stop_run(evaluation.run)
    evaluation.run.delete()


class _OwnRecipes:
    """A candidate reuses its own recipes, as it would in a table, and meets no other's."""

    def __init__(self, candidate: Candidate) -> None:
        self.candidate = candidate

    def get(self, key: str) -> str | None:
        return self.candidate.recipes.filter(key=key).values_list("mapping", flat=True).first()

    def put(self, key: str, value: str) -> None:
        recipe = CandidateRecipe(candidate=self.candidate, key=key, mapping=value)
        CandidateRecipe.objects.bulk_create([recipe], ignore_conflicts=True)


def _save(candidate_id: int, found: dict[File, dict[str, Any]]) -> None:
    """Each file's fields, unless its document or the table was deleted meanwhile."""
    documents = Document.objects.filter(pk__in=[document for document, _content in found]).order_by("pk")
    present = found.keys() & documents.select_for_update(no_key=True).values_list("pk", "content")
    if Candidate.objects.filter(pk=candidate_id).select_for_update(no_key=True).values_list("pk"):
        CandidateReading.objects.bulk_create(
            CandidateReading(
                candidate_id=candidate_id, document_id=file[0], content_id=file[1], **found[file]
            )
            for file in sorted(present)
        )


def _failed(run: Run, failed: Job, reason: str) -> None:
    _save(failed.args["candidate"], {tuple(file): {"reason": reason} for file in failed.args["files"]})


@job(BY_RULES, Queue.CPU, failed=_failed)
@job(WITH_MODEL, Queue.MODEL, failed=_failed)
def read(work: Work) -> None:
    try:
        candidate, entries = _assignment(work)
    except Refusal as refusal:
        with work.commit() as run:
            return end_run(run, Run.State.FAILED, str(refusal))
    found: dict[File, dict[str, Any]] = {}

    def read_one(file: File) -> None:
        began = time.thread_time()
        with model_errors_as_job_errors():
            reading = _reading(work, candidate, entries[file])
        found[file] = {"seconds": time.thread_time() - began, "reading_data": storable(reading)}

    rest = work.through(list(entries), read_one)
    with work.commit() as run:
        _save(candidate.pk, found)
        return add_jobs(run, work.job.kind, ({"candidate": candidate.pk, "files": each} for each in rest))


def _assignment(work: Work) -> tuple[Candidate, dict[File, Entry]]:
    """Without the documents that were replaced, or that the member may no longer read."""
    candidate = Candidate.objects.filter(pk=work.args["candidate"]).select_related("evaluation").first()
    if candidate is None or work.run.member is None:
        raise Refusal(_("The table was deleted."))
    findings = open_table(work.run.member, candidate.evaluation.table_id, needs=Role.EDITOR).findings
    files = set(map(tuple, work.args["files"]))
    entries = findings.entries().filter(document__in=[file[0] for file in files])
    found = (
        ((each.document_id, each.content_id), each) for each in entries.select_related("document__content")
    )
    return candidate, {file: entry for file, entry in found if file in files}


def _reading(work: Work, candidate: Candidate, entry: Entry) -> Reading:
    data, document = EvaluationData.of(work.run), parsed(entry.document)
    plan = plan_to_read(data.plan, recheck=entry.recheck, unjudged=entry.unjudged)
    if not candidate.fingerprint:
        return read_by_rules(document, plan, partial(embedder_for, None, work=work))
    choice = (
        choose(Task.EXTRACTION, candidate.endpoint_id)
        if candidate.endpoint_id
        else ModelChoice("environment")
    )
    model = model_for(Task.EXTRACTION, work=work, choice=choice)
    if model is None or model.fingerprint != candidate.fingerprint:
        raise Refusal(_("The model was changed after the comparison had begun."))
    reader = Reader(ExtractionSettings.model_validate(data.settings), model.fingerprint, model.context_tokens)
    options = reader.options(in_full=entry.in_full)
    release_connection()
    read_part = partial(read_document, model=model, options=options, layouts=_OwnRecipes(candidate))
    return read_in_parts(document, plan, read_part)


def _forget_recipes(run: Run) -> None:
    CandidateRecipe.objects.filter(candidate__evaluation__run=run).delete()


run_kinds[RUN_KIND] = RunKind(EvaluationData, ended=_forget_recipes)
