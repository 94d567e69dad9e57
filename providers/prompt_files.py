"""Fills the prompt templates that a package keeps in its folder `prompts`."""

from datetime import date
from functools import cache
from pathlib import Path
from string import Template


class Prompts:
    """`Prompts(__file__)("plan", language="German")` fills `prompts/plan.txt` beside that module."""

    def __init__(self, module_file: str | Path) -> None:
        self._folder = Path(module_file).with_name("prompts")

    def __call__(self, name: str, /, **values: object) -> str:
        return _template(self._folder / f"{name}.txt").substitute(values)


def todays_date() -> str:
    """The sentence that tells a model the date, which it would otherwise take from its training."""
    return Prompts(__file__)("today", today=date.today().isoformat())


@cache
def _template(path: Path) -> Template:
    return Template(path.read_text(encoding="utf-8").strip())
