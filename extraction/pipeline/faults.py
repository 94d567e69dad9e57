"""Distinguishes an error of one document from one that affects all, which ends the run."""

from collections.abc import Iterator
from contextlib import contextmanager

from extraction.run_data import ReadingData
from jobs.models import Job, Run
from jobs.runs import end_run, locked
from jobs.work import MOST_ATTEMPTS, RetryLater, Work
from providers.choice import retry_later
from providers.types import ModelError, Refused, Unavailable
from tenants.errors import Refusal

# A server can refuse one prompt and take the next.
_OF_ONE_DOCUMENT = ("filtered", "refused")
# So many documents in a row, with no success between them, mean that the server is down.
STRIKES = 6
ATTEMPTS = 3
LONGEST_PAUSE = 3.0


def entry_ids(job: Job) -> list[int]:
    return list(job.args.get("entries") or [job.args["entry"]])


class RunOver(Exception):
    """An error that would affect every other document too."""


@contextmanager
def sorting_faults(work: Work) -> Iterator[None]:
    """Around a job that reads a document. What is left unread when the run ends can be continued."""
    try:
        try:
            yield
        except ModelError as error:
            raise _consequence(work, error) from None
    except RunOver as reason:
        with work.commit() as run:
            end_run(run, Run.State.FAILED, str(reason))


def _consequence(work: Work, error: ModelError) -> Exception:
    if isinstance(error, Refused) and error.code not in _OF_ONE_DOCUMENT:
        return RunOver(str(error))
    if not isinstance(error, Unavailable):
        return Refusal(str(error))
    if (error.code == "rate_limited" or error.long_wait) and work.job.attempts < MOST_ATTEMPTS:
        return retry_later(error)
    with locked(work.run.pk) as run:
        progress = ReadingData.of(run).progress
        progress.strikes = list({*progress.strikes, *entry_ids(work.job)})[:STRIKES]
    if work.job.attempts > 1 and (error.code == "unreachable" or len(progress.strikes) == STRIKES):
        return RunOver(str(error))
    if work.job.attempts >= ATTEMPTS:
        # Also if the answer has fewer documents than that threshold, and all of them failed.
        none_read = progress.done == progress.failed and len(progress.strikes) == progress.total > 1
        return RunOver(str(error)) if none_read else Refusal(str(error))
    return RetryLater(str(error), min(error.retry_after, LONGEST_PAUSE))
