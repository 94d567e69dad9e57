"""A run that waits for its review, and what reviewers do with it."""

from dataclasses import dataclass

from tenants.models import Member
from tests.support.asking import Answered
from tests.support.factories import drain
from tests.support.workflows import folder_loop, workflow_chat
from workflows import definition as d
from workflows.review import access, decisions
from workflows.review.answers import shown_answers
from workflows.review.models import Review


@dataclass
class Reviewing:
    answered: Answered
    actor: Member

    @property
    def review(self):
        return Review.objects.get(run=self.answered.message.run_id)

    @property
    def answers(self):
        return shown_answers(access.open_review(self.actor, self.review.pk))

    @property
    def texts(self):
        return [one.section and one.section.output.text for one in self.answers]

    def by(self, actor):
        return Reviewing(self.answered, actor)

    def seen(self, number=1):
        return decisions.SeenVersion(self.review.pk, number, self.review.answers.get(number=number).version)

    def do(self, change, number=1, **arguments):
        change(actor=self.actor, seen=self.seen(number), **arguments)
        drain()

    @property
    def version(self):
        return sum(self.review.answers.values_list("version", flat=True))

    def confirm(self):
        decisions.confirm(actor=self.actor, review_id=self.review.pk, version=self.version)
        drain()


def reviewing(member, *, before=None, after=(), files=(), **review):
    """By default one answer for each folder, then the review and a report."""
    report = d.ReportStep(id="report", parts=[d.Link(step="review")])
    steps = [*(before or [folder_loop()]), d.ReviewStep(id="review", **review), *after, report]
    return Reviewing(workflow_chat(member, *steps).ask("What is there on Friday?", files=files), member)
