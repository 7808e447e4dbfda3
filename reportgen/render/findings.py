"""Page 1: what a client needs to know about one model, with no test's name and no p-value."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from reportgen.meaning.sentences import amount, is_clear, statement
from reportgen.render.cells import share
from reportgen.render.document import Finding
from reportgen.results import Analysis, CheckName, Contrast, Effect, History, ModelResult, Remedy
from reportgen.wording import Names, capitalized, count, listed

_MOST_EFFECTS = 5
_EFFECTS_LENGTH = 560  # characters; the strongest effect is told however long it is
_MANY_LEFT_OUT = 0.05  # of the rows read

# Each check's name on the scorecard, and its fault inside a sentence.
CHECK_WORDS: dict[CheckName, tuple[str, str]] = {
    "linearity": ("Linearity", "a pattern that the formula misses"),
    "outliers": ("Outliers", "rows far from the rest"),
    "influence": ("Influence", "rows that pull the fit"),
    "homoscedasticity": ("Equal spread", "uneven spread"),
    "independence": ("Independence", "related errors"),
    "normality": ("Normality", "errors that are not bell-shaped"),
    "collinearity": ("Collinearity", "overlapping predictors"),
}


def sentence(text: str) -> str:
    return capitalized(text if text.endswith((".", "?")) else f"{text}.")


def brief(analysis: Analysis) -> str:
    if analysis.causes:
        return " ".join(sentence(analysis.checks[name].headline) for name in analysis.causes)
    if any(check.hint or check.low_power for check in analysis.checks.values()):
        return "The checks found no fault, though the rows are too few to rule one out."
    return "The checks found no fault that matters."


def findings(model: ModelResult, analysis: Analysis) -> tuple[Finding, ...]:
    causes = [analysis.checks[name] for name in analysis.causes]
    return _with_text(
        ("What it says", _says(analysis, model.names)),
        ("What is wrong", [check.summary for check in causes]),
        ("Why it matters", [check.consequence for check in causes]),
        ("What to do", [_advice(analysis)]),
        ("After that", [_survival(model, analysis)]),
        ("Predictions", [_predicted(analysis)]),
        ("Keep in mind", _cautions(analysis)),
        ("Since last run", _news(model.history)),
    )


def gist(model: ModelResult, analysis: Analysis) -> tuple[Finding, ...]:
    remedy = _helpful_remedy(analysis)
    changes = model.history.changes if model.history else ()
    return _with_text(
        ("What it says", _says(analysis, model.names)[:1]),
        ("What to do", [sentence(remedy.description) if remedy else _advice(analysis)]),
        ("Keep in mind", [" ".join([*analysis.notes[:1], *_rows_lost(analysis)])]),
        ("Since last run", [change.summary for change in changes[:1]]),
    )


def outcome(remedy: Remedy) -> str:
    if not remedy.causes_after:
        return "Refitted that way, the model shows no fault."
    return f"Refitted that way, the model still has {_faults(remedy.causes_after)}."


def paired_contrasts(before: Sequence[Effect], after: Sequence[Effect]) -> Iterator[tuple[Effect, Contrast, Contrast]]:
    """Each remedied effect, with a contrast as it was and as it became."""
    was = {
        (effect.variable, old.change, old.condition, old.relative): old for effect in before for old in effect.contrasts
    }
    for effect in after:
        for new in effect.contrasts:
            if old := was.get((effect.variable, new.change, new.condition, new.relative)):
                yield effect, old, new


def _with_text(*parts: tuple[str, Iterable[str]]) -> tuple[Finding, ...]:
    joined = [(lead, "\n".join(dict.fromkeys(filter(None, paragraphs)))) for lead, paragraphs in parts]
    return tuple(Finding(lead, text) for lead, text in joined if text)


def _faults(names: Iterable[CheckName]) -> str:
    return listed([CHECK_WORDS[name][1] for name in names])


def response_words(analysis: Analysis, names: Names) -> str:
    return names.prose(analysis.response_variable) if analysis.response_variable else analysis.response


def _says(analysis: Analysis, names: Names) -> list[str]:
    response = response_words(analysis, names)
    if not analysis.predictors:
        return [f"The model has no predictors, so it gives only the usual level of {response}."]
    lengths = accumulate(len(effect.sentence) for effect in analysis.effects[:_MOST_EFFECTS])
    shown = analysis.effects[: max(sum(length <= _EFFECTS_LENGTH for length in lengths), 1)]
    closing = []
    if rest := len(analysis.predictors) - len(shown):
        closing.append(f"The table of coefficients has {count(rest, 'more predictor' if shown else 'predictor')}.")
    if analysis.fit.centred and 0 <= analysis.fit.r2 <= 1:
        scale = ", on the scale that it uses" if analysis.transformed and analysis.response_variable else ""
        closing.append(f"The model accounts for {share(analysis.fit.r2)} of the variation in {response}{scale}.")
    return [*(effect.sentence for effect in shown), " ".join(closing)]


def _helpful_remedy(analysis: Analysis) -> Remedy | None:
    """The best remedy that removes a cause."""
    return next((remedy for remedy in analysis.remedies if set(analysis.causes) - set(remedy.causes_after)), None)


def _advice(analysis: Analysis) -> str:
    if not analysis.causes:
        return ""
    remedy = _helpful_remedy(analysis)
    if remedy is None:
        return (
            "No remedy that was tried removes the fault. "
            "Ask an analyst whether the data hold errors, or whether another kind of model would suit them."
        )
    return f"{sentence(remedy.description)} {outcome(remedy)}"


def _conclusion(contrast: Contrast) -> str:
    if not is_clear(contrast):
        return "unclear"
    return "up" if contrast.estimate > 0 else "down"


def _survival(model: ModelResult, analysis: Analysis) -> str:
    """What the remedied model says: of an effect whose conclusion changes, or else of the strongest."""
    remedy = _helpful_remedy(analysis)
    if remedy is None or not remedy.effects:
        return ""
    names, response = model.names, analysis.response_variable
    pairs = list(paired_contrasts(analysis.effects, remedy.effects))
    changed = [(effect, old, new) for effect, old, new in pairs if _conclusion(old) != _conclusion(new)]
    effect = changed[0][0] if changed else remedy.effects[0]
    told = effect.sentence
    if effect.shape != "curve" and (own := [(old, new) for each, old, new in changed or pairs if each is effect]):
        old, new = own[0]
        told = statement([new.condition], [new.change], [amount(new, names, response, response_words(analysis, names))])
        told += f" Before, it was {amount(old, names, response)}."
    if changed:
        about = listed(list(dict.fromkeys(names.prose(effect.variable) for effect, _, _ in changed)), most=3)
        return f"The conclusion about {about} changes. {told}"
    return f"The conclusions stand. {told}" if model.verdict == "warn" else told


def _predicted(analysis: Analysis) -> str:
    if analysis.predictions is None:
        return ""
    flags = analysis.predictions.flags
    reasons = {
        "impossible": "an impossible value",
        "extrapolation": "a case unlike any in the data",
        "unseen_level": "a category that the data lack",
    }
    doubtful = [case for case in flags if case]
    if not doubtful:
        return ""
    seen = set().union(*doubtful)
    which = "the prediction" if len(flags) == 1 else f"{len(doubtful):,} of the {len(flags):,} predictions"
    why = listed([words for flag, words in reasons.items() if flag in seen])
    return f"Do not rely on {which}, because of {why}. The table of predictions has the details."


def _rows_lost(analysis: Analysis) -> list[str]:
    """Rows that the analyst left out on purpose matter less than rows with holes in them."""
    return [
        f"{rows_left_out(left.count, left.reason)} That is {share(left.count / analysis.rows_read)} of the data, "
        "and the results may not hold for rows like them."
        for left in analysis.left_out
        if left.kind != "where" and left.count >= _MANY_LEFT_OUT * analysis.rows_read
    ]


def rows_left_out(how_many: int, reason: str) -> str:
    return f"{count(how_many, 'row')} {'was' if how_many == 1 else 'were'} left out because {reason}."


def _cautions(analysis: Analysis) -> list[str]:
    checks = analysis.checks
    cautions = [*analysis.notes, *_rows_lost(analysis), *(check.summary for check in checks.values() if check.hint)]
    if unsure := [name for name, check in checks.items() if check.low_power and not check.hint]:
        cautions.append(f"With only {count(analysis.fit.n, 'row')}, the checks could miss {_faults(unsure)}.")
    return cautions


def _news(history: History | None) -> list[str]:
    if history is None or history.last_run is None:
        return []
    changes = [change.summary for change in history.changes]
    return [*(changes or ["Nothing has changed by more than chance would explain."]), history.forecast]
