"""Fills the prompt templates."""

from providers.prompt_files import Prompts, todays_date

prompt = Prompts(__file__)


def with_instructions(system: str, instructions: str) -> str:
    """Also adds today's date, so the model can tell which rules are in force."""
    system = f"{system}\n{todays_date()}"
    return f"{system}\n\n{prompt('instructions', instructions=instructions)}" if instructions else system
