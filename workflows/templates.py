"""The workflows that a new profile can start from. Neither names a collection, a folder or a model."""

from django.utils.translation import gettext_lazy, gettext_noop

from agents.blueprints import Template
from workflows import definition as d
from workflows.steps.material import prompt

PER_FOLDER = d.Definition(
    steps=[
        d.LoopStep(
            id="folders",
            name=gettext_noop("Answer for each folder"),
            source="folders",
            depth=None,
            steps=[
                d.AiStep(
                    id="answer",
                    name=gettext_noop("Write the answer"),
                    prompt=prompt("template_folder"),
                    binding=d.Binding(current_folder=True),
                )
            ],
            result=["answer"],
        ),
        d.ReportStep(id="report", parts=[d.Link(step="folders")]),
    ]
)
_QUESTION = d.RecordField(
    name="question", description="The whole question, after its number if the document gives it one."
)
QUESTIONNAIRE = d.Definition(
    steps=[
        d.AiStep(
            id="questions",
            name=gettext_noop("Take out the questions"),
            prompt=prompt("template_questions"),
            files=True,
            output="structured",
            fields=[d.OutputField(name="questions", type="records", fields=[_QUESTION])],
        ),
        d.LoopStep(
            id="research",
            name=gettext_noop("Research each question"),
            list_step="questions",
            path="questions",
            label_field="question",
            steps=[
                d.SearchStep(id="passages", query="{{item.question}}"),
                d.AiStep(
                    id="answer",
                    name=gettext_noop("Write the answer"),
                    prompt=prompt("template_answer"),
                    context=[d.Link(step="passages")],
                ),
            ],
            result=["answer"],
        ),
        d.ReviewStep(id="review", answers=d.Link(step="research")),
        d.ReportStep(id="report", parts=[d.Link(step="review")]),
    ]
)
d.TRANSLATED_NAMES.update(s.name for one in (PER_FOLDER, QUESTIONNAIRE) for s, _loop in one.walk() if s.name)

TEMPLATES = (
    Template(
        "per-folder-answers",
        gettext_lazy("One answer per folder"),
        {"definition": PER_FOLDER.model_dump(mode="json")},
    ),
    Template(
        "questionnaire",
        gettext_lazy("Answer a questionnaire"),
        {"definition": QUESTIONNAIRE.model_dump(mode="json")},
    ),
)
