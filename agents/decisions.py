"""Asks a loop's model for its next decision, with the conversation fitted to that model's context."""

import json
from collections.abc import Sequence
from functools import partial

from django.utils.translation import gettext as _

from agents.context_window import Fitted, fit, room_for, size_of, without_calls
from agents.loop_kinds import LoopOptions, kinds
from agents.models import Loop
from agents.text_stream import AnswerStream
from agents.tools import Tool
from jobs.work import RetryLater, Work
from providers.choice import model_errors_as_job_errors, model_for, no_model
from providers.prompt_files import Prompts
from providers.types import Model, PromptTooLong, Reply, Unavailable
from tenants.errors import Refusal

prompt = Prompts(__file__)
# A server may count tokens otherwise, or have a smaller context than its endpoint says.
MOST_HALVINGS = 4


def unusable_reply() -> str:
    return _("The model's reply was empty or cut off.")


def ask_model(work: Work, loop: Loop, tools: Sequence[Tool], *, at_limit: bool) -> tuple[Reply, Fitted]:
    kind, options = kinds[loop.kind], LoopOptions(**loop.options)
    with model_errors_as_job_errors():
        model = model_for(
            kind.task,
            work=work,
            endpoint_id=loop.endpoint_id,
            reasoning_effort=options.reasoning_effort,
            timeout=options.timeout,
        )
        if model is None:
            raise no_model()
        try:
            reply, fitted = _fitted_call(work, loop, model, () if at_limit else tools, at_limit)
        except Unavailable as error:
            # The client has tried several times in each attempt, and a person is waiting.
            unreachable = error.code == "unreachable" and work.job.attempts > 1
            if unreachable or (error.code == "timeout" and options.timeout):
                raise Refusal(str(error)) from None
            raise
    if reply.tool_calls and tools and not at_limit:
        return reply, fitted
    # Do not retry if text was already streamed or a configured limit was hit: it would be cut off again.
    kept_if_cut = kind.streams or options.max_tokens
    if not reply.text.strip() or (reply.cut_off and not kept_if_cut):
        raise RetryLater(unusable_reply(), 0)
    return Reply(reply.text, (), reply.cut_off, reply.usage), fitted


def _fitted_call(
    work: Work, loop: Loop, model: Model, tools: Sequence[Tool], at_limit: bool
) -> tuple[Reply, Fitted]:
    kind, max_tokens = kinds[loop.kind], loop.options.get("max_tokens")
    specs = [tool.spec for tool in tools]
    closing = [{"role": "user", "content": prompt("at_limit")}] if at_limit else []
    taken = len(json.dumps([vars(spec) for spec in specs])) + size_of(closing)

    def fitted_to(most: int) -> Fitted:
        room = room_for(model.real_context_tokens, max_tokens) - taken
        return fit(loop.messages, characters=min(room, most), whole_request=kind.whole_request)

    fitted, halvings = fitted_to(size_of(loop.messages)), 0
    while True:
        # Prompt truncation is detected only after the reply has streamed, so that text is replaced.
        stream = AnswerStream(work, prose=partial(kind.prose, loop) if kind.prose else str)
        try:
            reply = model.chat(
                fitted.messages if tools else [*without_calls(fitted.messages), *closing],
                step=loop.kind,
                tools=specs,
                max_tokens=max_tokens,
                on_text=stream.add if kind.streams else None,
            )
        except PromptTooLong:
            smaller = fitted_to(size_of(fitted.messages) // 2)
            if halvings == MOST_HALVINGS or smaller == fitted:
                raise
            fitted, halvings = smaller, halvings + 1
        else:
            return reply, fitted
