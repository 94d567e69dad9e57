"""Log formatting that emits only string literals and ids, so tenant data cannot reach the logs.

An exception is logged with its class, code and stack frames, never its message. A library's record is logged
as its format string without arguments. Only our own log calls have their arguments interpolated.
"""

import json
import logging
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from datetime import UTC, datetime
from traceback import walk_stack, walk_tb
from typing import Any

from host.errors import HostError
from tenants import counters
from tenants.log_context import current_ids

# `serve`, `web` and `worker` set it for their children.
SERVER_VARIABLE = "AUSLESE_SERVER_PROCESS"
OUR_PACKAGES = (
    *("config", "ops", "administration", "api", "chat", "tables", "extraction", "workflows", "agents"),
    *("knowledge", "parsing", "accounts", "providers", "jobs", "tenants", "host"),
)
LEVELS = ("INFO", "WARNING", "ERROR")
WITHHELD = "(text withheld)"
MOST_FRAMES = 40
MOST_CAUSES = 8


def is_server() -> bool:
    return bool(os.environ.get(SERVER_VARIABLE))


def logging_settings() -> dict[str, Any]:
    level = os.environ.get("AUSLESE_LOG_LEVEL", "").upper() or ("INFO" if is_server() else "WARNING")
    if level not in LEVELS:
        raise HostError(f"AUSLESE_LOG_LEVEL must be one of {', '.join(LEVELS)}.")
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"lines": {"()": JsonLines if is_server() else TextLines}},
        "handlers": {"stderr": {"()": CountingHandler, "formatter": "lines"}},
        "root": {"handlers": ["stderr"], "level": "ERROR" if level == "ERROR" else "WARNING"},
        "loggers": {
            **{package: {"level": level} for package in OUR_PACKAGES},
            # The default handlers of these loggers are removed.
            **{library: {"level": "NOTSET", "propagate": True} for library in ("django", "uvicorn")},
            # A 4xx response is already in the access log.
            "django.request": {"level": "ERROR"},
        },
    }


def log_uncaught() -> None:
    """Routes uncaught exceptions and warnings through logging; Python would print their messages verbatim."""
    logger = logging.getLogger(__name__)

    def uncaught(error: BaseException | None) -> None:
        if not isinstance(error, SystemExit | KeyboardInterrupt):
            logger.error("An exception was not caught", exc_info=error)

    def warned(message: object, category: type, filename: str, lineno: int, *_: Any, **__: Any) -> None:
        logger.warning("%s at %s:%s", category.__name__, filename, lineno)

    sys.excepthook = lambda _kind, error, _frames: uncaught(error)
    threading.excepthook = lambda event: uncaught(event.exc_value)
    sys.unraisablehook = lambda event: uncaught(event.exc_value)
    warnings.showwarning = warned


class CountingHandler(logging.StreamHandler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR:
            counters.count("logged_errors", package=record.name.partition(".")[0])
        super().emit(record)

    def handleError(self, record: logging.LogRecord) -> None:
        """The usual report quotes the message and its values."""


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_line(record), default=str)


class TextLines(logging.Formatter):
    """For a command in a terminal."""

    def format(self, record: logging.LogRecord) -> str:
        line = _line(record)
        parts = ["{time} {level} {logger} {message}".format_map(line)]
        for error in line.get("errors", []):
            if "frames" in error:
                parts += [f"  {error['type']} {error.get('code', '')}".rstrip()]
                parts += [f"    {frame}" for frame in error["frames"]]
        return "\n".join(parts)


def _line(record: logging.LogRecord) -> dict[str, Any]:
    ours = record.name.partition(".")[0] in OUR_PACKAGES
    line = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname,
        "logger": record.name,
        "message": _message(record, ours=ours),
        "source": f"{record.module}:{record.lineno}",
        "process": record.process,
        **current_ids(),
        **(getattr(record, "fields", {}) if ours else {}),
    }
    # A warning inside an `except` block is about that exception.
    error = record.exc_info[1] if record.exc_info else sys.exception()
    if error and record.levelno >= logging.WARNING:
        with_frames = record.levelno >= logging.ERROR
        line["errors"] = [_described(cause, with_frames=with_frames) for cause in _causes(error)]
    return line


def _message(record: logging.LogRecord, *, ours: bool) -> str:
    if not _is_source_literal(record.msg):
        return WITHHELD
    if ours and record.args and isinstance(record.args, tuple):
        try:
            return str(record.msg % tuple(map(_shown, record.args)))
        except (TypeError, ValueError):
            pass
    return str(record.msg)


def _is_source_literal(message: object) -> bool:
    """Whether the string is a literal in a caller's code, as opposed to one built at run time."""
    if not isinstance(message, str):
        return False
    for frame, _ in walk_stack(sys._getframe()):
        named = [value for name, value in frame.f_globals.copy().items() if name.isupper()]
        if any(message is constant for constant in (*frame.f_code.co_consts, *named)):
            return True
    return False


def _shown(value: object) -> object:
    # A `HostError` is safe to log: it names only programs and folders.
    if isinstance(value, BaseException) and not isinstance(value, HostError):
        return type(value).__name__
    return value


def _causes(error: BaseException) -> Iterator[BaseException]:
    waiting = [error]
    for _ in range(MOST_CAUSES):
        if not waiting:
            return
        yield (current := waiting.pop(0))
        waiting += current.exceptions if isinstance(current, BaseExceptionGroup) else []
        waiting += filter(None, [current.__cause__ or current.__context__])


def _described(error: BaseException, *, with_frames: bool) -> dict[str, Any]:
    kind = type(error)
    described: dict[str, Any] = {"type": f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")}
    if sqlstate := getattr(error, "sqlstate", None):
        described["code"] = sqlstate
    elif isinstance(number := getattr(error, "errno", None) or getattr(error, "smtp_code", None), int):
        described["code"] = number
    if isinstance(error, HostError):
        described["message"] = str(error)
    if with_frames:
        described["frames"] = [
            f"{frame.f_globals.get('__name__')}:{number} {frame.f_code.co_name}"
            for frame, number in walk_tb(error.__traceback__)
        ][-MOST_FRAMES:]
    return described
