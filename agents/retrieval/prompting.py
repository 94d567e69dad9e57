"""Fills the prompt templates."""

from providers.prompting import Prompts

prompt = Prompts(__file__)


def with_instructions(system: str, instructions: str) -> str:
    return f"{system}\n\n{prompt('instructions', instructions=instructions)}" if instructions else system
