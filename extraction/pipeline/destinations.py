"""What a run reads for: an answer or, as a higher package declares, a saved table."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy

from agents.scopes import scope_of
from jobs.models import Run
from knowledge.scope import Scope


@dataclass(frozen=True)
class Destination:
    # What the run may read now. A `Refusal` ends the run.
    scope: Callable[[Run], Scope]
    # Wraps the writing of these entries, under the run's lock.
    storing: Callable[[Run, Collection[int]], AbstractContextManager[object]]
    # Why a document outside the scope has failed.
    out_of_reach: str | Promise


_ANSWER = Destination(
    scope_of,
    lambda run, entries: nullcontext(),
    gettext_lazy("The document was replaced, or is no longer available to you."),
)
# By the kind of run.
destinations: dict[str, Destination] = {}


def destination_of(run: Run) -> Destination:
    return destinations.get(run.kind, _ANSWER)
