"""The job kinds and run kinds that higher-level packages declare, and the typed data of a run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from jobs.models import Job, Queue, Run

FailureHandler = Callable[[Run, Job, str], None]


@dataclass(frozen=True)
class JobKind:
    """Declared with `jobs.work.job`, whose `Work` is the handler's argument."""

    queue: Queue
    handler: Callable[[Any], None]
    failed: FailureHandler | None
    awaited: bool = False


class RunData(BaseModel):
    """A run's input and state, stored as JSON in `Run.input`. Each kind of run has a subclass.

    Runs outlast upgrades, so a new field needs a default, and unknown fields are kept.
    """

    model_config = ConfigDict(extra="allow")

    @classmethod
    def of(cls, run: Run) -> Self:
        """The run's data. Changes to it are saved if the run is locked."""
        # Reloading the run replaces `input`, which makes the parsed copy stale.
        if run.parsed_input is None or run.parsed_input[0] is not run.input:
            model = kind_of(run).data
            run.parsed_input = run.input, (cls if issubclass(cls, model) else model).model_validate(run.input)
        data = run.parsed_input[1]
        if not isinstance(data, cls):
            raise TypeError(f"A run of the kind {run.kind} has no {cls.__name__}.")
        return data


@dataclass(frozen=True)
class RunKind:
    """Each function is called with the run locked."""

    data: type[RunData] = RunData
    # Called whenever the run has no open job or child run. It adds some, or sets the run waiting for a
    # person. If it does neither, the run is done.
    advance: Callable[[Run], None] | None = None
    # Called when the run ends, in whatever state.
    ended: Callable[[Run], None] | None = None
    # Called after each of the run's events.
    after_event: Callable[[Run], None] | None = None
    # The run continues when its parent ends, its member is removed or its tenant is suspended.
    detached: bool = False


job_kinds: dict[str, JobKind] = {}
# A kind that is missing here has no data, and is done once its jobs are.
run_kinds: dict[str, RunKind] = {}


def kind_of(run: Run) -> RunKind:
    return run_kinds.get(run.kind) or RunKind()


def detached_kinds() -> list[str]:
    return [name for name, kind in run_kinds.items() if kind.detached]
