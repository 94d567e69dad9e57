"""Asks AUSLESE_MODEL 25 questions with classic retrieval and with agentic search, all at once.

Loaded are the German articles of `retrieval`, the BGB's first 400,000 characters, and invented documents.
Input tokens are those that the server reports, else a quarter of the request's characters. Passage tokens
are a quarter of the characters of document text in the answer's prompt, with excluded passages' sentences.
Patterns decide what is right, so read the answers in the output file too.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.search_questions import Place, Question, questions, write_documents
from ops.launch.platform import Platform

Json = dict[str, Any]
TENANT, COLLECTION = "benchmark", "library"
STRATEGIES = {"classic": False, "agentic": True}
AT_ONCE = 64
CHARACTERS_PER_TOKEN = 4


def _member() -> Any:
    from administration.tenants import add_tenant
    from tenants.models import Member
    from tenants.people import add_member, add_user

    return Member.objects.filter(tenant__slug=TENANT).first() or add_member(
        actor=None, tenant=add_tenant(slug=TENANT), user=add_user(email="benchmark@auslese.invalid")
    )


def _load(member: Any, corpus: Path) -> None:
    """What a kept home holds already is neither read nor embedded again."""
    from django.core.management import call_command

    from knowledge.models import Collection
    from knowledge.scope import Scope
    from knowledge.search.scope_search import search
    from knowledge.sharing import create_collection

    if not Collection.objects.filter(name=COLLECTION).exists():
        create_collection(actor=member, title=COLLECTION, name=COLLECTION)
    with tempfile.TemporaryDirectory() as folder:
        write_documents(corpus, Path(folder))
        call_command("ingest", folder, "--tenant", TENANT, "--collection", COLLECTION)
    found = search(Scope.for_member(member), "Frist")
    print(f"Search mode: {found.mode}. {found.notice}".strip())


def _ask_all(member: Any, asked: list[Question]) -> dict[str, list[Any]]:
    from agents.models import Profile
    from agents.profiles import add_profile
    from agents.threads import ask, start_thread
    from jobs.models import Run

    messages = {}
    for name, agentic in STRATEGIES.items():
        profile = Profile.objects.filter(slug=name).first() or add_profile(
            actor=None,
            slug=name,
            template="document-answers",
            all_collections=True,
            settings={"agentic_search": agentic, "concurrent_calls": len(asked)},
        )
        messages[name] = [
            ask(thread=start_thread(member=member, profile=profile), text=q.text) for q in asked
        ]
    runs = Run.objects.filter(pk__in=[message.run_id for some in messages.values() for message in some])
    last = 0
    while waiting := runs.filter(ended_at=None).count():
        if waiting != last:
            print(f"Waiting for {waiting} answers", file=sys.stderr)
        last = waiting
        time.sleep(2)
    return messages


def _scored(question: Question, message: Any, scope: Any) -> Json:
    from agents.retrieval.presentation import as_json
    from agents.retrieval.report import RetrievalReport
    from knowledge.contents import parsed
    from providers.usage import usage_of

    message.refresh_from_db()
    account = RetrievalReport.of(message, scope)
    assert account

    def holds(passages: list[Any], place: Place) -> bool:
        document = scope.documents().select_related("content").get(path=place.path)
        at = place.offset(parsed(document).text)
        return any(one.document_id == document.pk and one.start <= at < one.end for one in passages)

    cited = [source.passage for source in account.sources]
    given = list(account.retrieval.passages.exclude(number=None).exclude(verdict="excluded"))
    usage = usage_of(message.run)
    return {
        "kind": question.kind,
        "question": question.text,
        "expected": question.source.words if question.source else None,
        "answer": message.answer,
        "error": message.run.error,
        "right": message.run.state == "done" and question.is_right(message.answer),
        "source_given": question.source and holds(given, question.source),
        "source_cited": question.source and holds(cited, question.source),
        "near_misses": len(question.near_misses),
        "near_misses_given": sum(holds(given, place) for place in question.near_misses),
        "near_misses_cited": sum(holds(cited, place) for place in question.near_misses),
        "citations": len(cited),
        "passage_tokens": account.retrieval.given_characters / CHARACTERS_PER_TOKEN,
        "input_tokens": usage.input_tokens,
        "calls": usage.calls,
        "notice_codes": [notice["code"] for notice in account.retrieval.notices],
        **as_json(account),
    }


def _figures(results: list[Json]) -> dict[str, str]:
    def share(key: str, rows: list[Json]) -> str:
        return f"{sum(bool(row[key]) for row in rows)} of {len(rows)}"

    def total(key: str) -> Any:
        return sum(row[key] for row in results)

    def spared(key: str) -> str:
        return f"{total('near_misses') - total(key)} of {total('near_misses')}"

    answerable = [row for row in results if row["expected"]]
    kinds = dict.fromkeys(row["kind"] for row in results)
    notices = Counter(code for row in results for code in row["notice_codes"])
    return {
        "Right answers": share("right", results),
        **{f"  {kind}": share("right", [row for row in results if row["kind"] == kind]) for kind in kinds},
        "Right passage given to the answer": share("source_given", answerable),
        "Right passage cited": share("source_cited", answerable),
        "Citations in all": str(total("citations")),
        "Near misses kept from the answer": spared("near_misses_given"),
        "Near misses not cited": spared("near_misses_cited"),
        "Passage tokens, mean": f"{total('passage_tokens') / len(results):,.0f}",
        "  of the answerable": f"{mean(row['passage_tokens'] for row in answerable):,.0f}",
        "Input tokens, mean": f"{total('input_tokens') / len(results):,.0f}",
        "Input tokens, most": f"{max(row['input_tokens'] for row in results):,}",
        "Model calls, mean": f"{total('calls') / len(results):.1f}",
        "Failed answers": share("error", results),
        "Notices": ", ".join(f"{code} {count}" for code, count in notices.items()) or "none",
    }


def _report(results: dict[str, list[Json]]) -> None:
    classic, agentic = (_figures(results[name]) for name in STRATEGIES)
    print(f"{'':36}{'classic':14}agentic")
    for title in classic:
        print(f"{title:36}{classic[title]:14}{agentic[title]}")
    tokens = {name: sum(row["passage_tokens"] for row in rows) for name, rows in results.items()}
    share = tokens["agentic"] / (tokens["classic"] or 1)
    print(f"Agentic search gives the answer {share:.1%} of the passage tokens.")


def _run(options: argparse.Namespace) -> None:
    with Platform().running():
        from jobs.worker_pool import worker_pool
        from knowledge.scope import Scope
        from tenants.isolation import in_tenant

        member = _member()
        with in_tenant(member.tenant_id), worker_pool({"cpu": 2, "model": AT_ONCE}, private=True):
            _load(member, options.corpus)
            if options.prepare:
                return
            asked, scope = questions(options.corpus, options.seed), Scope.for_member(member)
            results = {
                name: [_scored(*pair, scope) for pair in zip(asked, messages, strict=True)]
                for name, messages in _ask_all(member, asked).items()
            }
    options.output.write_text(json.dumps(results, ensure_ascii=False, indent=1), encoding="utf-8")
    _report(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that holds the corpus's sets")
    parser.add_argument("--home", type=Path, help="keep the documents and their vectors here")
    parser.add_argument("--prepare", action="store_true", help="only load the documents")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--output", type=Path, default=Path("agentic-search.json"), help="for all answers")
    options = parser.parse_args()
    if not (options.prepare or os.environ.get("AUSLESE_MODEL")):
        parser.error("set AUSLESE_MODEL and OPENAI_BASE_URL")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["AUSLESE_HOME"] = str(options.home or Path(folder, "home"))
        _run(options)


if __name__ == "__main__":
    main()
