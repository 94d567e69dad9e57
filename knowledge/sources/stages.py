"""The stages of a sync. Each call does a short batch of work and returns a function that saves it.

Remaining work is recorded on the items, so the next sync resumes one that ended early. Permissions come
before moves and contents, so that revoking access never waits for a download.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import takewhile
from tempfile import SpooledTemporaryFile
from typing import IO, Any, TypeVar

from django.db.models import F, QuerySet

from jobs.models import Run
from jobs.registry import RunData
from knowledge.sources import access
from knowledge.sources.downloads import Fetched, store
from knowledge.sources.listings import end_listing, files_of, record_listing
from knowledge.sources.mail.intake import take_mails
from knowledge.sources.mail.mailbox import Mail
from knowledge.sources.models import Item, Principal, Source
from knowledge.sources.moves import arrange, remove_empty_folders
from knowledge.sources.problems import ItemProblem, SourceProblem, TemporaryProblem
from parsing.errors import Unreadable

BATCH = 25
BATCH_SECONDS = 10
GRANT_BATCH = 200
MAIL_BATCH_BYTES = 30 * 2**20
MOST_FRESH_STARTS = 3
# A library's first sync may fetch for hours. It looks for changed permissions in between.
LIST_AGAIN_SECONDS = 900
Row = TypeVar("Row")
Answer = TypeVar("Answer")
# Runs in the job's commit, and returns the next stage, or None at the end.
Write = Callable[[Run], str | None]


class SyncData(RunData):
    source: int
    allow_empty: bool = False
    # The source's round when the sync began. Files fetched in a later one are not fetched again.
    after_round: int = 0
    counts: dict[str, int] = {}
    # How often the source forced a restart of the listing, and when the last listing ended.
    fresh_starts: int = 0
    listed_at: float = 0
    # The code and detail that are shown if the sync does not succeed.
    problem: tuple[str, str] = ("interrupted", "")


@dataclass
class Step:
    source: Source
    # A `ServerFolder`, a `Library` or a `Mailbox`.
    remote: Any
    options: SyncData
    cleanup: ExitStack
    # Set once the first row has failed so often that it is skipped.
    may_skip: bool = False
    counts: Counter[str] = field(default_factory=Counter)
    # Set if the source asked for a pause after a part of the batch.
    pause: TemporaryProblem | None = None

    def each(
        self, rows: Iterable[Row], ask: Callable[[Row], Answer], unanswered: Answer
    ) -> list[tuple[Row, Answer]]:
        answers: list[tuple[Row, Answer]] = []
        deadline = time.monotonic() + BATCH_SECONDS
        for row in rows:
            try:
                answers.append((row, ask(row)))
            except TemporaryProblem as wait:
                if not answers and self.may_skip and wait.code == "unreachable":
                    self.counts["skipped"] += 1
                    return [(row, unanswered)]
                if not answers:
                    raise
                self.pause = wait
            if self.pause or time.monotonic() > deadline:
                break
        return answers


def _unasked(source: Source) -> QuerySet[Item]:
    return files_of(source).filter(asked_at=None, asked_in__lt=source.round).order_by("pk")


def _ungranted(source: Source) -> QuerySet[Item]:
    return source.items.filter(granted=False, copies__isnull=False).distinct()


def _unfetched(step: Step) -> QuerySet[Item]:
    outdated = files_of(step.source).exclude(path=None).exclude(stored_version=F("version"))
    return outdated.filter(fetched_in__lte=step.options.after_round).order_by("pk")


def _after_permissions(source: Source) -> str:
    if _unasked(source).exists():
        return "permissions"
    access.list_principals(source)
    return "people"


def _list(step: Step) -> Write:
    source, allow_empty = step.source, step.options.allow_empty
    listing = step.remote.listing(allow_empty=allow_empty)

    def write(run: Run) -> str:
        data = SyncData.of(run)
        data.fresh_starts += listing.starts_over
        if data.fresh_starts > MOST_FRESH_STARTS:
            raise SourceProblem("bad_reply", "HTTP 410")
        source.round += 1
        record_listing(source, listing)
        if not listing.is_last:
            return "list"
        end_listing(source, allow_empty=allow_empty, began=run.created_at)
        data.listed_at = time.time()
        return _after_permissions(source) if source.has_permissions else "arrange"

    return write


def _permissions(step: Step) -> Write:
    source = step.source
    answers = step.each(_unasked(source)[:BATCH], step.remote.permissions, None)

    def write(run: Run) -> str:
        for item, permissions in answers:
            access.note_permissions(source, item, permissions)
        return _after_permissions(source)

    return write


def _people(step: Step) -> Write:
    def ask(principal: Principal) -> tuple[list[str], str]:
        try:
            return sorted(step.remote.addresses(principal.key)), ""
        except ItemProblem as problem:
            return [], str(problem)

    source = step.source
    waiting = source.principals.filter(asked_in__lt=source.round).order_by("pk")
    answers = step.each(waiting[:BATCH], ask, (list[str](), "directory"))

    def write(run: Run) -> str:
        for principal, (addresses, problem) in answers:
            principal.addresses, principal.problem, principal.asked_in = addresses, problem, source.round
            principal.save()
        if waiting.exists():
            return "people"
        access.match_members(source)
        return "grants" if _ungranted(source).exists() else "arrange"

    return write


def _grants(step: Step) -> Write:
    def write(run: Run) -> str:
        waiting = _ungranted(step.source)
        access.grant_items(step.source, waiting.values_list("pk", flat=True)[:GRANT_BATCH])
        return "grants" if waiting.exists() else "arrange"

    return write


def _arrange(step: Step) -> Write:
    def write(run: Run) -> str | None:
        step.counts.update(arrange(step.source))
        if step.source.has_permissions:
            access.grant_folders(step.source)
            access.note_confirmation(step.source)
            # Read again, since the owner may have asked for a whole sync in the meantime.
            if Source.objects.filter(pk=step.source.pk, only_permissions=True).exists():
                return None
        return "fetch" if _unfetched(step).exists() else None

    return write


def _fetch(step: Step) -> Write:
    def ask(item: Item) -> IO[bytes] | Unreadable | None:
        file: IO[bytes] = step.cleanup.enter_context(SpooledTemporaryFile(2**20))  # noqa: SIM115
        try:
            step.remote.download(item, file)
        except Unreadable as refusal:
            return refusal
        except ItemProblem:
            return None
        # These bytes may be newer than the permissions that were noted.
        if item.audience and step.remote.permissions(item) != item.audience.permissions:
            reshared.append(item)
        return file

    source = step.source
    reshared: list[Item] = []
    waiting = _unfetched(step)
    answers = step.each(waiting.select_related("audience")[:BATCH], ask, None)

    def write(run: Run) -> str | None:
        for item in reshared:
            access.note_permissions(source, item, None)
        step.counts.update(store(run, source, [Fetched(item, file) for item, file in answers]))
        if step.counts["deleted"]:
            remove_empty_folders(source)
        if not waiting.exists():
            return None
        is_stale = source.has_permissions and time.time() - SyncData.of(run).listed_at > LIST_AGAIN_SECONDS
        return "list" if is_stale else "fetch"

    return write


def _mails(step: Step) -> Write:
    """A mail folder's only stage. After a new UIDVALIDITY all is fetched again, and known by its digest."""
    source, mailbox = step.source, step.remote
    validity, _colon, last = source.cursor.partition(":")
    starts_over = validity != str(mailbox.validity)
    newest = 0 if starts_over else int(last)
    again = (
        source.items.none() if starts_over else source.items.filter(fetched_in__lte=step.options.after_round)
    )
    waiting = [*map(int, again.values_list("key", flat=True)), *mailbox.uids_after(newest)]
    sizes: list[int] = []

    def ask(uid: int) -> Mail | str | None:
        try:
            mail: Mail | None = mailbox.fetch(uid)
        except ItemProblem as problem:
            return str(problem)
        sizes.append(len(mail.data) if mail else 0)
        return mail

    batch = takewhile(lambda _uid: sum(sizes) < MAIL_BATCH_BYTES, waiting[:BATCH])
    mails: list[tuple[int, Mail | str | None]] = step.each(batch, ask, "not_fetched")

    def write(run: Run) -> str | None:
        if starts_over:
            source.items.all().delete()
        source.round += 1
        source.cursor = f"{mailbox.validity}:{max([newest, *(uid for uid, _mail in mails)])}"
        source.save(update_fields=["round", "cursor"])
        step.counts.update(take_mails(run, source, mails))
        return "mails" if len(mails) < len(waiting) else None

    return write


STAGES = {
    "mails": _mails,
    "list": _list,
    "permissions": _permissions,
    "people": _people,
    "grants": _grants,
    "arrange": _arrange,
    "fetch": _fetch,
}
