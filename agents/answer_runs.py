"""Declares the kind of run that answers a message, with the clean-up that all answers share."""

from collections.abc import Callable

from agents.answer_basis import record_final_basis
from agents.child_runs import copy_events_after_commit
from agents.loop import wake_waiting_loop
from agents.run_data import AnswerData
from jobs.models import Run
from jobs.registry import RunKind


def answer_kind(
    advance: Callable[[Run], None],
    *,
    data: type[AnswerData] = AnswerData,
    ended: Callable[[Run], None] | None = None,
) -> RunKind:
    def end(run: Run) -> None:
        wake_waiting_loop(run)
        # The conversations with the model hold documents' text.
        run.loops.update(messages=[])
        record_final_basis(run)
        if ended:
            ended(run)

    return RunKind(data, advance=advance, ended=end, after_event=copy_events_after_commit)
