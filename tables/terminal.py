"""Asks from a terminal: progress on standard error, then the table and its summary."""

import sys
from collections.abc import Mapping
from typing import IO, Any

from django.utils import translation

from agents.models import Message, Profile, Thread
from agents.progress import lines_of
from agents.scopes import scope_of
from agents.threads import ask, start_thread
from host.terminal import plain, progress_bar
from jobs.events import follow
from tables.results.loader import load_table
from tables.results.table import ResultTable
from tables.results.terminal import print_table
from tables.summary.answer import summarise
from tenants.models import Member


def ask_and_wait(
    *,
    thread: Thread,
    text: str,
    settings: Mapping[str, Any] | None = None,
    options: Mapping[str, Any] | None = None,
) -> Message:
    """A terminal shows a bar for the documents; a log gets a line for each."""
    message = ask(thread=thread, text=text, settings=settings, options={**(options or {}), "once": True})
    run, scope = message.run, scope_of(message.run)
    with progress_bar() as bar:
        task = bar.add_task("", total=None)
        for events in follow(run):
            with translation.override(run.language):
                lines = lines_of(events, scope)
            for line in lines:
                if line.total:
                    bar.update(task, completed=line.done, total=line.total)
                if not bar.console.is_terminal:
                    print(plain(line.text), file=sys.stderr, flush=True)
                elif not line.done:
                    bar.console.print(plain(line.text))
    message.refresh_from_db()
    return message


def print_result(message: Message, table: ResultTable | None, file: IO[str]) -> None:
    """The line of checks, the table if it is given, and the rest of the summary."""
    summary = summarise(message.run, scope_of(message.run), most=None)
    if summary and (checks := str(summary.checks)):
        print(f"{checks}\n" if table and table.kept_rows else checks, file=file)
    if table:
        print_table(table, file)
    if summary:
        print(f"\n{plain(summary.as_text(with_checks=False))}", file=file)


def print_answer(message: Message) -> None:
    """A finished answer on standard output: its words, its table and its summary."""
    run = message.run
    print(plain("\n".join(filter(None, [message.answer, run.error]))))
    with translation.override(run.language):
        print_result(message, load_table(run, scope_of(run), so_far=False), sys.stdout)


def answer_in_terminal(member: Member, profile: Profile, text: str) -> Message:
    """Ask in a new thread, and print the answer."""
    message = ask_and_wait(thread=start_thread(member=member, profile=profile), text=text)
    print_answer(message)
    return message
