"""Asks a Document Assistant, and scripts the models of its steps."""

import itertools
import re

from agents.profiles import add_profile
from agents.retrieval.presentation import render_result
from agents.retrieval.report import RetrievalReport
from agents.threads import start_thread
from tests.support.asking import Answered, Chat
from tests.support.model_server import call

_numbers = itertools.count(1)
QUESTION = "How many days of leave do managers get?"
MANAGERS, APPRENTICES = "Managers get 32 days of leave.", "Apprentices get 25 days of leave."
RULES = {
    "hr/managers.md": f"# Managers\n\nThis rule is from 2024. {MANAGERS} Ask the office.",
    "hr/apprentices.md": f"# Apprentices\n\n{APPRENTICES} School days are apart.",
    "canteen.md": "# Canteen\n\nLunch is served from noon. The soup costs 3 EUR.",
}


class AssistantAnswer(Answered):
    @property
    def account(self):
        self.message.refresh_from_db()
        return RetrievalReport.of(self.message, self.scope)

    @property
    def html(self):
        self.message.refresh_from_db()
        return render_result(self.message, self.scope)

    @property
    def paths(self):
        return [source.document.path for source in self.account.sources]

    @property
    def verdicts(self):
        return {one.document.path: (one.passage.verdict, one.sentence) for one in self.account.judged}

    @property
    def notices(self):
        return " ".join(self.account.notices)


class Assistant(Chat):
    @classmethod
    def of(cls, member, **settings):
        slug = f"answers-{next(_numbers)}"
        profile = add_profile(
            actor=None, slug=slug, template="document-answers", all_collections=True, settings=settings
        )
        return cls(start_thread(member=member, profile=profile))

    def send(self, text=QUESTION, **arguments):
        return AssistantAnswer(super().send(text, **arguments).message)

    def ask(self, text=QUESTION, **arguments):
        return super().ask(text, **arguments)


def numbers_in(request):
    """The passages that a request holds, as {path: number}."""
    labels = re.findall(r"^\[(\d+)\] (?:\(\w+\) )?(\S+\.\w+)", request.text, re.MULTILINE)
    return {path: int(number) for number, path in labels}


def finish(*paths):
    return lambda request: call("finish", passages=[numbers_in(request)[path] for path in paths])


def verdicts(by_path):
    """`{path: (verdict, sentence)}`; other passages get no verdict."""
    return lambda request: {
        "verdicts": [
            {"passage": numbers_in(request)[path], "verdict": verdict, "sentence": sentence}
            for path, (verdict, sentence) in by_path.items()
        ]
    }


def citing(path, text="32 days"):
    return lambda request: f"{text} [{numbers_in(request)[path]}]."
