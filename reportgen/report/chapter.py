"""A model's own pages, section by section."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from reportgen.config.settings import Audience
from reportgen.core.wording import listed
from reportgen.report.blocks import Banner, Block, Code, Heading, Paragraph, Passages, Span, Strip, plain
from reportgen.report.document import CASES_ON_PAGE_ONE, KEPT_APART, Details, ModelContent

Strips = Mapping[str, tuple[Strip, ...]]  # by section


class Section(NamedTuple):
    key: str
    title: str
    blocks: Sequence[Block | None]


@dataclass(frozen=True)
class Chapter:
    id: str
    model: ModelContent
    strips: Strips
    sections: Sequence[Section]
    title: str = ""
    blocks: tuple[Block, ...] = ()  # all of it, from its heading on; none if page 1 has said everything

    def address(self, key: str) -> str:
        """Of one of its sections; empty if it has no such section."""
        return f"#{self.id}-{key}" if any(section.key == key for section in self.sections) else ""

    def written(self, title: str, opening: Sequence[Block]) -> "Chapter":
        """`opening` is whatever of its answer page 1 has no room for."""
        blocks = [*opening]
        for section in self.sections:
            blocks += [
                Heading(section.title, 3, f"{self.id}-{section.key}"),
                *map(self._linked, filter(None, section.blocks)),
            ]
        return replace(self, title=title, blocks=(Heading(title, 2, self.id), *blocks) if blocks else ())

    def _linked(self, block: Block) -> Block:
        if isinstance(block, Passages):
            return replace(block, items=tuple(replace(item, link=self.address(item.link)) for item in block.items))
        return replace(block, link=self.address(block.link)) if isinstance(block, Banner) else block


def chapter(number: int, model: ModelContent, strips: Strips, audience: Audience) -> Chapter:
    sections: list[Section] = []
    if details := model.details:
        sections += _for_all(details, strips, audience)
        sections += _for_analysts(model, details, strips) if audience == "analyst" else ()
    return Chapter(f"model-{number}", model, strips, [section for section in sections if any(section.blocks)])


def _for_all(details: Details, strips: Strips, audience: Audience) -> Iterator[Section]:
    if details.predictions and len(details.predictions.rows) > CASES_ON_PAGE_ONE:
        yield Section("predictions", "Predictions", [details.predictions])
    title = "Further effects" if details.further_effects else "The effects in pictures"
    yield Section("effects", title, [details.further_effects, *strips.get("forest", ()), *strips.get("effects", ())])
    if audience == "analyst" and details.pairs:
        yield Section("levels", "Adjusted means, and each pair compared", [*details.means, *details.pairs])
    else:
        yield Section("levels", "Adjusted means", details.means)
    yield Section("trend", "Across the runs", strips.get("trend", ()))


def _for_analysts(model: ModelContent, details: Details, strips: Strips) -> Iterator[Section]:
    yield Section("holds", "Does it hold?", strips.get("holds", ()))
    verdict = Banner(model.standing, f"{model.brief} {details.refit}".strip(), "checks")
    title = "The model as first fitted" if details.refit else "The model"
    yield Section(
        "coefficients",
        title,
        [
            plain(model.formula, "formula"),
            verdict,
            plain(details.method, "lead-in"),
            details.coefficients,
            details.measures,
        ],
    )
    yield Section("groups", "The groups", [details.groups, *strips.get("group effects", ())])
    anova = details.terms and "Sum of sq." in details.terms.head
    yield Section("terms", "Analysis of variance" if anova else "Tests of whole terms", [details.terms])
    judged = plain("A check that passes was judged with the causes allowed for.", "caption") if details.faults else None
    yield Section("checks", "Checks", [Passages(details.scorecard, "scorecard"), judged])
    for fault in details.faults:
        yield Section(f"cause-{fault.check}", fault.title, [plain(fault.text, "lead-in"), *strips.get(fault.check, ())])
    yield Section("rows", "Rows to look up", [details.lookups])
    yield Section("remedies", "Remedies, each refitted and rechecked", [*_recipes(details)])
    yield Section("plots", "Standard plots", strips.get("standard", ()))


def _recipes(details: Details) -> Iterator[Block]:
    for recipe in details.recipes:
        yield Paragraph((Span(recipe.title, bold=True), Span(f" {recipe.outcome}")), "lead-in")
        yield Code(recipe.yaml)
    if details.recipes:
        kept = listed([f"“{key}”" for key in KEPT_APART])
        yield plain(f"Paste one over the model’s entry in the config, and keep its {kept} if it has them.", "caption")
