"""The workflows that a new profile can start from. Neither names a collection, a folder or a model."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop

from agents.blueprints import Template, in_own_language
from workflows import definition as d
from workflows.steps.material import prompt

EACH_FOLDER = gettext_noop("Answer for each folder")
WRITE = gettext_noop("Write the answer")
TAKE_OUT = gettext_noop("Take out the questions")
RESEARCH = gettext_noop("Research each question")
d.TRANSLATED_NAMES.update((EACH_FOLDER, WRITE, TAKE_OUT, RESEARCH))


def per_folder() -> d.Definition:
    return d.Definition(
        steps=[
            d.LoopStep(
                id="folders",
                name=EACH_FOLDER,
                source="folders",
                depth=None,
                steps=[
                    d.AiStep(
                        id="answer",
                        name=WRITE,
                        prompt=prompt(in_own_language("template_folder")),
                        binding=d.Binding(current_folder=True),
                    )
                ],
                result=["answer"],
            ),
            d.ReportStep(id="report", parts=[d.Link(step="folders")]),
        ]
    )


def questionnaire() -> d.Definition:
    question = d.RecordField(
        name="question", description=_("The whole question, after its number if the document gives it one.")
    )
    return d.Definition(
        steps=[
            d.AiStep(
                id="questions",
                name=TAKE_OUT,
                prompt=prompt(in_own_language("template_questions")),
                files=True,
                output="structured",
                fields=[d.OutputField(name="questions", type="records", fields=[question])],
            ),
            d.LoopStep(
                id="research",
                name=RESEARCH,
                list_step="questions",
                path="questions",
                label_field="question",
                steps=[
                    d.SearchStep(id="passages", query="{{item.question}}"),
                    d.AiStep(
                        id="answer",
                        name=WRITE,
                        prompt=prompt(in_own_language("template_answer")),
                        context=[d.Link(step="passages")],
                    ),
                ],
                result=["answer"],
            ),
            d.ReviewStep(id="review", answers=d.Link(step="research")),
            d.ReportStep(id="report", parts=[d.Link(step="review")]),
        ]
    )


TEMPLATES = (
    Template(
        "per-folder-answers",
        gettext_lazy("One answer per folder"),
        lambda: {"definition": per_folder().model_dump(mode="json")},
    ),
    Template(
        "questionnaire",
        gettext_lazy("Answer a questionnaire"),
        lambda: {"definition": questionnaire().model_dump(mode="json")},
    ),
)
