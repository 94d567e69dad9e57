"""Finds the best copy of a document's list: the rules', a stored recipe's, or that of a new one."""

from itertools import chain

from extraction.llm.copies import Copier, Copy
from extraction.llm.labels import label_digest
from extraction.llm.layouts import Layouts, LayoutStore
from extraction.llm.messages import fence_for, fill, list_questions, messages
from extraction.llm.notation import LayoutRecipe, NotationError, parse_draft
from extraction.llm.outcome import outcome
from extraction.llm.questions import LINE_AMOUNT
from extraction.llm.replies import Amendment, Draft
from extraction.llm.results import Options
from extraction.llm.sample import Sample
from providers.types import BadReply, CutOff, Message, Model, PromptTooLong

_LARGEST_SAMPLE = 32_000
# Of a reply: to begin with, for each column, and at most. A model that loops writes up to the limit.
_REPLY_TOKENS, _TOKENS_A_COLUMN, _MOST_REPLY_TOKENS = 600, 200, 6000
_MOST_REVIEWS = 3


def best_copy(copier: Copier, rules: Copy, model: Model, options: Options, layouts: Layouts) -> Copy | None:
    """None if the document is to be read as text."""
    wanted = {question.key for question in copier.questions.of_rows} & set(copier.columns) - {LINE_AMOUNT}
    if rules.report.proved and rules.filled >= wanted:
        return rules
    sample = Sample(copier.source.doc, copier.lines)
    written = (
        _by_model(_Writer(copier, sample, model, options), layouts) if sample.layout and wanted else None
    )
    if written is None:
        return rules if rules.is_sound else None
    if rules.report.proved and copier.questions.is_one_list:
        return copier.completed(rules, written)
    if rules.report.proved and _share_rows(rules, written):
        return written if _adds_a_kind(rules, written) else copier.completed(rules, written)
    return max(written, rules, key=lambda copy: copy.rank)


def _share_rows(one: Copy, other: Copy) -> bool:
    """A total may also prove another list than the one that was asked for, which then fills fewer columns."""
    return len(other.filled) <= len(one.filled) or not {row.start for row in one.rows}.isdisjoint(
        row.start for row in other.rows
    )


def _adds_a_kind(rules: Copy, written: Copy) -> bool:
    """A total proves one list, and says nothing against further records that the request asks for."""
    starts = {row.start for row in rules.rows}
    found = [one for one in (written.run.found if written.run else ()) if not one.kind.is_auxiliary]
    shared = [one for one in found if one.record.start in starts]
    is_more = {id(one.kind) for one in found} > {id(one.kind) for one in shared}
    return is_more and len(shared) == len(rules.rows) and not written.problems


def _by_model(writer: "_Writer", layouts: Layouts) -> Copy | None:
    copier = writer.copier
    identity = [writer.model.fingerprint, writer.sample.layout or ""]
    store = LayoutStore(layouts, identity, copier.source.text, writer.request)
    # What one document lacks, the next may print, and no check would notice. So a recipe that calls a
    # column absent serves only documents with the very same labels.
    labels = label_digest(copier.printed, [one.name for one in writer.questions])
    narrow = LayoutStore(layouts, [*identity, labels], copier.source.text, writer.request)
    with store.turn():
        for stored in chain(store.recipes(), narrow.recipes()):
            copy = copier.by_recipe(stored)
            if _passes(stored, copy, copier):
                return copy
        if (written := writer.write()) is None:
            return None
        recipe, copy = written
        if _passes(recipe, copy, copier):
            (narrow if recipe.absent else store).add(recipe, copier.lines, copy.rows)
        return copy


def _passes(recipe: LayoutRecipe, copy: Copy, copier: Copier) -> bool:
    """A source that gives nothing shows another layout, as a failed check does."""
    expected = {question.key for question in copier.questions.of_rows if not question.hidden} & recipe.sourced
    return bool(copy.rows) and not copy.problems and copy.filled >= expected


class _Writer:
    """The conversation in which a model writes a recipe, sees what it does, and amends it."""

    def __init__(self, copier: Copier, sample: Sample, model: Model, options: Options) -> None:
        self.copier, self.sample, self.model, self.options = copier, sample, model, options
        self.questions = [question for question in copier.questions.values if question.key in copier.columns]
        self.request = "\n".join(
            [copier.questions.record, list_questions(self.questions), options.instructions]
        )
        self.reply_tokens = min(_MOST_REPLY_TOKENS, _REPLY_TOKENS + _TOKENS_A_COLUMN * len(self.questions))

    @property
    def budget(self) -> int:
        """The characters of the sample."""
        return min(_LARGEST_SAMPLE, self.model.real_context_tokens)

    def write(self) -> tuple[LayoutRecipe, Copy] | None:
        """The best of the model's recipes that gives rows."""
        results: list[tuple[LayoutRecipe, Copy]] = []
        try:
            prompt, draft = self._first_draft()
            for round_ in range(_MOST_REVIEWS + 1):
                if not draft.kinds:
                    return None
                try:
                    recipe = parse_draft(draft, self.questions, self.sample.headers)
                except NotationError as error:
                    result = str(error)
                else:
                    copy = self.copier.by_recipe(recipe)
                    results.append((recipe, copy))
                    is_known = _is_plain(recipe) or (len(results) > 1 and not _has_new_gaps(results))
                    if is_known and _passes(recipe, copy, self.copier):
                        break
                    result = outcome(recipe, copy, self.copier, self.sample, self.budget // 3)
                if round_ == _MOST_REVIEWS or (amended := self._review(prompt, draft, result)) in (
                    None,
                    draft,
                ):
                    break
                draft = amended or draft
        except (BadReply, CutOff, PromptTooLong):
            pass
        # Of two that rank alike, the later is the one that the model prefers.
        return max(
            (one for one in reversed(results) if one[1].rows), key=lambda one: one[1].rank, default=None
        )

    def _first_draft(self) -> tuple[list[Message], Draft]:
        """A sample that the server refuses is halved once."""
        budget = self.budget
        try:
            return self._draft(budget)
        except PromptTooLong:
            return self._draft(min(budget, len(self.sample.render(budget))) // 2)

    def _draft(self, budget: int) -> tuple[list[Message], Draft]:
        shown = self.sample.render(budget)
        fence = fence_for("sample", shown)
        rules = fill(
            "recipe",
            fence=fence,
            record=self.copier.questions.record,
            questions=list_questions(self.questions),
        )
        prompt = messages([rules], self.options.instructions, fence, shown)
        return prompt, self.model.structured(prompt, Draft, step="write_recipe", max_tokens=self.reply_tokens)

    def _review(self, prompt: list[Message], draft: Draft, result: str) -> Draft | None:
        fence = fence_for("result", result)
        turns = [
            {"role": "assistant", "content": draft.model_dump_json()},
            {"role": "user", "content": fill("review", fence=fence, outcome=result)},
        ]
        reply = self.model.structured(
            [*prompt, *turns], Amendment, step="amend_recipe", max_tokens=self.reply_tokens
        )
        return reply.amended


def _has_new_gaps(results: list[tuple[LayoutRecipe, Copy]]) -> bool:
    """Whether an amendment changed the number of empty cells without closing a column's gaps."""
    before, after = (copy.gaps for _, copy in results[-2:])
    return any(before[key] != count for key, count in after.items())


def _is_plain(written: LayoutRecipe) -> bool:
    """Whole cells of whole tables come out as the model saw them, so it need not see the result."""
    kinds = written.recipe.kinds
    origins = (origin for kind in kinds for field in kind.fields for origin in field.origins)
    return all(kind.lines.model_dump(exclude_defaults=True).keys() == {"header"} for kind in kinds) and all(
        origin.model_dump(exclude_defaults=True).keys() == {"cell"} for origin in origins
    )
