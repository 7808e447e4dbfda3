"""Page 1: the question, the answer, how firm it is, a picture, a table, and then the repairs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from reportgen.core.wording import count, listed
from reportgen.report.blocks import SHAPES, Block, Heading, Paragraph, Passage, Span, TextTable, plain
from reportgen.report.chapter import Chapter
from reportgen.report.document import CASES_ON_PAGE_ONE, TALLY_WORDS, Document
from reportgen.results.standings import VERDICT_WORDS, urgency

_MOST_IN_FULL = 5  # questions; of more, each gets a line or two
_RANGES = "A 95% range is worked out so that it holds the true figure 19 times in 20."


@dataclass(frozen=True)
class Story:
    """Models that ask one thing of the same data, in the config's order."""

    chapters: Sequence[Chapter]

    @property
    def leader(self) -> Chapter:
        """The fullest; of equals the best, and then the last."""

        def rank(chapter: Chapter) -> tuple[int, ...]:
            predictors, coefficients = chapter.model.answer.fullness
            return predictors, -urgency(chapter.model.ruling), coefficients

        return max(reversed(self.chapters), key=rank)

    @property
    def question(self) -> str:
        return next(filter(None, (each.model.answer.question for each in self.chapters)), "")


def stories(chapters: Iterable[Chapter]) -> list[Story]:
    """A model with a question of its own starts a new story, which those that follow with none join."""
    found: list[list[Chapter]] = []
    for chapter in chapters:
        own = chapter.model.answer
        alike = (each for each in reversed(found) if own.story is not None and each[0].model.answer.story == own.story)
        if story := next(
            (each for each in alike if Story(each).question in ("", own.question) or not own.question), None
        ):
            story.append(chapter)
        else:
            found.append([chapter])
    return list(map(Story, found))


def summary(document: Document, told: Sequence[Story], *, whole: bool = False) -> Iterator[Block]:
    """With `whole`, as in a mail, nothing of a few answers is left to their own pages."""
    front = document.front
    yield from front.introduction
    if len(told) > _MOST_IN_FULL:
        yield from _list(told)
    else:
        for story in told:
            yield from _story(story, alone=len(told) == 1, whole=whole or len(told) == 1)
    if front.conclusion:
        yield Heading("Conclusion", 2, "conclusion", "question")
        yield from front.conclusion
    if any(story.leader.model.details for story in told):
        lines = dict.fromkeys(line for story in told for line in story.leader.model.answer.small_print)
        yield plain(" ".join([*lines, _RANGES]), "small-print")


def left_over(chapter: Chapter, told: Sequence[Story]) -> Iterator[Block]:
    """What page 1 does not say of a model's answer."""
    leads = any(story.leader is chapter for story in told)
    if not leads or len(told) > _MOST_IN_FULL:
        yield from _headlines(chapter)
    if not leads or len(told) > 1:
        yield from _body(chapter, pictured=leads or not chapter.model.answer.focused)


def _story(story: Story, *, alone: bool, whole: bool) -> Iterator[Block]:
    leader = story.leader
    if title := story.question or ("" if alone else leader.model.name):
        yield Heading(title, 2, f"{leader.id}-answer", "question")
    yield from _headlines(leader, alone=alone)
    yield from _ladder(story)
    if whole:
        yield from _body(leader)
    else:
        yield from (_note(each, leader) for each in leader.model.answer.alerts)


def _headlines(chapter: Chapter, *, alone: bool = True) -> Iterator[Block]:
    """A verdict leads to what bears it out or, from among several, to the rest of its answer."""
    for headline in chapter.model.answer.headlines:
        link = chapter.address(headline.banner.link) or chapter.address("checks")
        banner = replace(headline.banner, link=link if alone or not chapter.model.details else f"#{chapter.id}")
        # A reader must meet a warning against a figure before the figure.
        yield from (banner, headline.sentence) if banner.mark == "fail" else (headline.sentence, banner)
    yield from chapter.model.answer.comment


def _body(chapter: Chapter, *, pictured: bool = True) -> Iterator[Block]:
    """A lower rung of a ladder would only repeat the top one's picture."""
    answer, details = chapter.model.answer, chapter.model.details
    yield from chapter.strips.get("fitted", ()) if pictured else ()
    yield from filter(None, [answer.effects])
    if details and details.predictions and len(details.predictions.rows) <= CASES_ON_PAGE_ONE:
        yield details.predictions
    yield from (_note(each, chapter) for each in answer.notes)


def _note(note: Passage, chapter: Chapter) -> Paragraph:
    lead = note.lead if note.lead.endswith("?") else f"{note.lead}."
    return Paragraph((Span(lead, bold=True, link=chapter.address(note.link)), Span(f" {note.text}")))


def _ladder(story: Story) -> Iterator[Block]:
    """The effect that is asked about, in each model. Without a focus, one that all of them have."""
    if len(story.chapters) < 2:
        return
    leader, answers = story.leader.model, [chapter.model.answer for chapter in story.chapters]
    asked = [headline.change for headline in leader.answer.headlines if headline.change]
    if not leader.answer.focused:
        shared = [change for change in leader.answer.rungs if all(change in each.rungs for each in answers)]
        if set(asked).isdisjoint(shared) and (asked := shared[:1]):
            yield plain("Not every model has that effect. Here is one that they all have.", "lead-in")
    caption = f"The answer above is that of “{leader.name}”, the fullest of {count(len(answers), 'model')}."
    for change in asked:
        rows = tuple(
            replace(rung, link=f"#{chapter.id}" if chapter is not story.leader else "")
            for chapter in story.chapters
            if (rung := chapter.model.answer.rungs.get(change))
        )
        marks = ", ".join(_legend(row.mark for row in rows))
        yield TextTable(
            (change, "Estimate", "95% range", "Rows"), rows, f"{caption} Marks: {marks}." if change == asked[-1] else ""
        )
    if not asked:
        yield plain(caption, "caption")


def _legend(marks: Iterable[str]) -> list[str]:
    return [f"{SHAPES[mark]} {TALLY_WORDS[mark]}" for mark in sorted(set(marks), key=urgency)]


def _list(told: Sequence[Story]) -> Iterator[Block]:
    tally = Counter(story.leader.model.ruling for story in told)
    counts = listed([f"{tally[each]} {TALLY_WORDS[each]}" for each in VERDICT_WORDS if tally[each]], len(tally))
    yield Paragraph((Span(f"{count(len(told), 'answer')}: {counts}."),), "headline")
    for story in sorted(told, key=lambda story: -urgency(story.leader.model.ruling)):
        model, link = story.leader.model, f"#{story.leader.id}"
        worst = max(model.answer.headlines, key=lambda headline: urgency(headline.banner.mark))
        said = [each.sentence.text for each in model.answer.headlines] if model.details else [worst.banner.text]
        said += [
            *filter(None, (each.aside for each in model.answer.headlines)),
            *(each.text for each in model.answer.alerts),
        ]
        ruling = Span(f"{VERDICT_WORDS[model.ruling]}.", bold=True, mark=model.ruling)
        name = Span(story.question or f"{model.name}:", bold=True, link=link)
        yield Paragraph((ruling, Span(" "), name, Span(f" {' '.join(said)}")))
