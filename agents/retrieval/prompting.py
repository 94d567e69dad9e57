"""Fills the prompt templates."""

from functools import cache
from pathlib import Path
from string import Template


@cache
def _template(name: str) -> Template:
    return Template((Path(__file__).parent / "prompts" / f"{name}.txt").read_text(encoding="utf-8").strip())


def prompt(name: str, /, **values: object) -> str:
    return _template(name).substitute(values)


def with_instructions(system: str, instructions: str) -> str:
    return f"{system}\n\n{prompt('instructions', instructions=instructions)}" if instructions else system
