"""Names a fault by the line of ours that it came from, so that one cause is reported once."""

import traceback
from pathlib import Path

from host.daemons import PROJECT_FOLDER


def place_of(error: BaseException) -> str:
    frames = [(Path(frame.filename), frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    ours = [
        f"{path.relative_to(PROJECT_FOLDER)}:{line}"
        for path, line in frames
        if path.is_relative_to(PROJECT_FOLDER)
        and not {"site-packages", "benchmarks", "isolation.py"} & set(path.parts)
    ]
    return f"{type(error).__name__} at {' < '.join(ours[:-3:-1])}"
