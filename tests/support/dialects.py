"""A loopback server for each provider's dialect, with the rules and refusals that the provider publishes."""

import json
from dataclasses import replace

from tests.support.model_server import ModelServer, error, unauthorized

HIDDEN_TOKENS = 300


class Provider(ModelServer):
    def reset(self):
        super().reset()
        # The requests that it did not refuse.
        self.answered = []

    def message(self, request, answer, number):
        self.answered.append(request)
        return super().message(request, answer, number)


def _turns(request):
    return [message for message in request.messages if message["role"] == "assistant"]


class OpenAI(Provider):
    """gpt-5.6 on chat completions."""

    def refusal(self, request):
        body = request.body
        if "max_tokens" in body:
            return error(
                400, "'max_tokens' is not supported. Use 'max_completion_tokens'.", param="max_tokens"
            )
        if request.tools and body.get("reasoning_effort") != "none":
            text = "Function tools with reasoning_effort are not supported. Set reasoning_effort to 'none'."
            return error(400, text, param="reasoning_effort")
        if body.get("reasoning_effort") == "minimal":
            return error(400, "'reasoning_effort' does not support 'minimal'.", param="reasoning_effort")
        if body.get("temperature", 1) != 1:
            return error(400, "'temperature' does not support 0 with this model.", param="temperature")
        return super().refusal(request)


class Azure(OpenAI):
    root = "/openai/deployments/ours"
    query = "?api-version=2024-10-21"

    def refusal(self, request):
        key = request.headers.get("api-key")
        if self.api_key and key != self.api_key:
            return unauthorized()
        return super().refusal(request)


class Gemini(Provider):
    root = "/v1beta/openai"

    def refusal(self, request):
        signatures = {"signed", "skip_thought_signature_validator"}
        for calls in filter(None, (turn.get("tool_calls") for turn in _turns(request))):
            if calls[0].get("extra_content", {}).get("google", {}).get("thought_signature") not in signatures:
                refused = error(400, "Function call is missing a thought_signature in functionCall parts.")
                return replace(refused, raw=f"[{refused.raw}]")
        return super().refusal(request)

    def message(self, request, answer, number):
        message = super().message(request, answer, number)
        for first in message.get("tool_calls", [])[:1]:
            first["extra_content"] = {"google": {"thought_signature": "signed"}}
        return message

    def usage(self, request, written):
        usage = super().usage(request, written)
        return {**usage, "total_tokens": usage["total_tokens"] + HIDDEN_TOKENS}


class DeepSeek(Provider):
    THOUGHT = "Let me think about this first. "

    def refusal(self, request):
        if request.tools and any("reasoning_content" not in turn for turn in _turns(request)):
            return error(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
        if request.schema_name:
            return error(400, "This response_format type is unavailable now")
        return super().refusal(request)

    def message(self, request, answer, number):
        return {**super().message(request, answer, number), "reasoning_content": self.THOUGHT}


class Ollama(Provider):
    """Leaves out earlier messages, then the start of the rest. The script sees only what is left."""

    context = 4096
    # Older versions cut to the whole context.
    cuts_to_half = True
    cuts = 0

    def _tokens(self, request):
        return (len(request.text) + len(json.dumps(request.body.get("tools", [])))) // 4

    def _without_earlier(self, request):
        messages = list(request.messages)
        request = replace(request, body={**request.body, "messages": messages})
        first = int(messages[0]["role"] == "system")
        while self._tokens(request) > self.context and len(messages) > first + 1:
            del messages[first]
        return request

    def _answer(self, request):
        seen = self._without_earlier(request)
        if self._tokens(seen) > self.context:
            last = seen.messages[-1]
            seen.messages[-1] = {**last, "content": last["content"][-self.context :]}
        self.cuts += seen.messages != request.messages and not request.measures_context
        return super()._answer(seen)

    def usage(self, request, written):
        tokens = self._tokens(self._without_earlier(request))
        if tokens > self.context:
            tokens = self.context // 2 + 2 if self.cuts_to_half else self.context
        return {"prompt_tokens": tokens, "completion_tokens": len(written) // 4 + 1}


DIALECTS = [OpenAI, Azure, Gemini, DeepSeek, Ollama]
