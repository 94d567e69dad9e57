"""What every answer's run is started with."""

from typing import Any

from pydantic import BaseModel
from typing_extensions import TypedDict

from jobs.registry import RunData


class Narrowing(TypedDict, total=False):
    """The arguments of `agents.scopes.narrowed`."""

    collections: list[int] | None
    folder: int | None
    subfolders: bool
    without: list[int] | None


class AnswerOptions(BaseModel):
    # The names of a table's columns, if the caller has fixed them.
    columns: list[str] | None = None
    # By name: the type, description and further fields of a column that the caller has fixed too.
    column_details: dict[str, dict[str, Any]] = {}
    # The extraction to read again, and the source that a person has chosen for one of its columns.
    source_choice: tuple[int, dict[str, str]] | None = None
    # No follow-up can come, as on the command line.
    once: bool = False


class AnswerData(RunData):
    request: str
    thread: str
    # 0 for a message that was answered elsewhere.
    profile: int = 0
    # The profile's settings when the run began. Each blueprint's `settings_of` parses them.
    settings: dict[str, Any] = {}
    options: AnswerOptions = AnswerOptions()
    narrowing: Narrowing = {}
    # Whether a child run's events are copied to its parent.
    shown_in_parent: bool = False
