"""Expected times from measured speed, and the parts that fit an answer's limits."""

from collections.abc import Sequence

from extraction.models import Pace
from extraction.pipeline.readers import BUILTIN, Reader
from extraction.settings import ExtractionSettings

# Up to this length, a document takes about as long as any other.
SHORT_DOCUMENT = 10_000
# Seconds for a short document, until one has been measured.
FIRST_GUESS = {True: 8.0, False: 0.01}
# A run of the rules with less weight counts for less, since its time is mostly that of starting.
FAIR_LOAD = 200


def weight(characters: int, settings: ExtractionSettings) -> float:
    """A document's length in short documents."""
    return max(1.0, min(characters, settings.full_read_characters or characters) / SHORT_DOCUMENT)


def measured_pace(reader: Reader) -> float | None:
    return Pace.objects.filter(reader=reader.name).values_list("seconds", flat=True).first()


def record_pace(*, reader: str, seconds: float, load: float, lanes: int) -> float:
    """Updates the measured speed with this total weight and time, and returns the new pace."""
    latest = seconds * min(lanes, load) / load
    share, first = (min(load / FAIR_LOAD, 1), FIRST_GUESS[False]) if reader == BUILTIN else (1, latest)
    pace, _created = Pace.objects.get_or_create(reader=reader, defaults={"seconds": first})
    pace.seconds += (latest - pace.seconds) * share / 2
    pace.save(update_fields=["seconds"])
    return pace.seconds


def expected_seconds(load: float, pace: float, lanes: int) -> float:
    return pace * load / min(lanes, load) if load else 0


def part_ends(weights: Sequence[float], pace: float, lanes: int, settings: ExtractionSettings) -> list[int]:
    """The position of each part's last document. A part holds as many as fit both limits, or one."""
    most_files = settings.files_per_answer or len(weights)
    # Documents that are read side by side take no longer than one of them.
    most_load = (
        max(settings.minutes_per_answer * 60 / pace, 1) * lanes if settings.minutes_per_answer else None
    )
    ends: list[int] = []
    files, load = 0, 0.0
    for index, own in enumerate(weights):
        if files and (files == most_files or (most_load is not None and load + own > most_load)):
            ends.append(index)
            files, load = 0, 0.0
        files, load = files + 1, load + own
    return [*ends, len(weights)]
