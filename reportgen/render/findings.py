"""Page 1: what a client needs to know about one model, with no test's name and no p-value."""

from collections.abc import Iterable
from itertools import accumulate

from reportgen.meaning.sentences import is_clear
from reportgen.meaning.terms import response_words
from reportgen.render.cells import as_typed, places, share
from reportgen.render.document import Finding
from reportgen.render.mended import once_mended
from reportgen.results import Analysis, Check, CheckName, Effect, History, ModelResult, Predictions, Remedy
from reportgen.wording import Names, capitalized, count, fixed, listed

_MOST_EFFECTS = 5
# Characters for the effects, with and without faults to share the page. The strongest is told however long it is.
_EFFECTS_LENGTH, _SOUND_EFFECTS_LENGTH = 600, 950
_MOST_NAMED = 4  # predictors in one list
_MOST_TOLD = 3  # predictions; more are left to their table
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
    remedy = _helpful_remedy(analysis)
    return _with_text(
        ("What it says", _says(analysis, model.names)),
        *_wrong(model, analysis),
        ("What to do", [_advice(analysis)]),
        ("Once mended", [once_mended(model, analysis, remedy)] if remedy else []),
        ("Predictions", _predicted(model, analysis)),
        ("Keep in mind", _cautions(model, analysis)),
        ("Since last run", _news(model.history)),
    )


def gist(model: ModelResult, analysis: Analysis) -> tuple[Finding, ...]:
    remedy = _helpful_remedy(analysis)
    changes = model.history.changes if model.history else ()
    return _with_text(
        ("What it says", _says(analysis, model.names)[:1]),
        ("Why it matters", [check.consequence for check in _decisive(model, analysis)[:1]]),
        ("What to do", [sentence(remedy.description) if remedy else _advice(analysis)]),
        ("Keep in mind", [" ".join([*analysis.notes[:1], *_rows_lost(analysis), _doubted(analysis.predictions)])]),
        ("Since last run", [change.summary for change in changes[:1]]),
    )


def _wrong(model: ModelResult, analysis: Analysis) -> list[tuple[str, list[str]]]:
    """Of several causes, each keeps its consequence beside it."""
    causes, decisive = [analysis.checks[name] for name in analysis.causes], _decisive(model, analysis)
    if len(causes) == 1:
        return [("What is wrong", [causes[0].summary]), ("Why it matters", [causes[0].consequence])]
    return [("What is wrong", [f"{check.summary} {check.consequence * (check in decisive)}" for check in causes])]


def _decisive(model: ModelResult, analysis: Analysis) -> list[Check]:
    """The causes that set the verdict. That the conclusions survive a lesser one would contradict it."""
    return [check for name in analysis.causes if (check := analysis.checks[name]).verdict == model.verdict]


def outcome(remedy: Remedy) -> str:
    if not remedy.causes_after:
        return "Refitted that way, the model shows no fault."
    return f"Refitted that way, the model still has {_faults(remedy.causes_after)}."


def _with_text(*parts: tuple[str, Iterable[str]]) -> tuple[Finding, ...]:
    joined = [(lead, "\n".join(dict.fromkeys(filter(None, map(str.strip, paragraphs))))) for lead, paragraphs in parts]
    return tuple(Finding(lead, text) for lead, text in joined if text)


def _faults(names: Iterable[CheckName]) -> str:
    return listed([CHECK_WORDS[name][1] for name in names])


def _says(analysis: Analysis, names: Names) -> list[str]:
    response = response_words(analysis, names)
    if not analysis.predictors:
        return [f"The model has no predictors, so it gives only the usual level of {response}."]
    room = _EFFECTS_LENGTH if analysis.causes else _SOUND_EFFECTS_LENGTH
    few = len(analysis.predictors) < _MOST_NAMED
    telling = [effect for effect in analysis.effects if few or not _no_link(effect)] or analysis.effects[:1]
    lengths = accumulate(len(effect.sentence) for effect in telling[:_MOST_EFFECTS])
    shown = telling[: max(sum(length <= room for length in lengths), 1)]
    named = {name for effect in shown for name in (effect.variable, effect.moderator)}
    unclear = [effect.variable for effect in analysis.effects if effect.variable not in named and _no_link(effect)]
    others = [name for name in analysis.predictors if name not in named and name not in unclear]
    closing = []
    if others:
        closing.append(f"The model also allows for {_some(others, names)}.")
    if unclear:
        closing.append(f"There is no clear link with {_some(unclear, names)}.")
    if analysis.fit.centred and 0 <= analysis.fit.r2 <= 1:
        subject = "In all, the model" if closing else "The model"
        closing.append(
            f"{subject} accounts for {share(analysis.fit.r2)} of the variation in {_fitted(analysis, names)}."
        )
    return [*(effect.sentence for effect in shown), " ".join(closing)]


def _no_link(effect: Effect) -> bool:
    """One contrast speaks for the whole predictor, and cannot be told from zero."""
    return len(effect.contrasts) == 1 and not is_clear(effect.contrasts[0])


def _some(columns: list[str], names: Names) -> str:
    text = listed([names.prose(name) for name in columns], _MOST_NAMED)
    return text if len(text) < 100 else count(len(columns), "more predictor")


def _fitted(analysis: Analysis, names: Names) -> str:
    """What R² is a share of."""
    if analysis.response_variable is None:
        return "the response"
    label = names.prose(analysis.response_variable)
    if not analysis.transformed:
        return label
    return f"{label}, on {'a log scale' if analysis.response.startswith('log') else 'the scale that it uses'}"


def _helpful_remedy(analysis: Analysis) -> Remedy | None:
    """The best remedy that removes a cause."""
    return next((remedy for remedy in analysis.remedies if set(analysis.causes) - set(remedy.causes_after)), None)


def _advice(analysis: Analysis) -> str:
    if not analysis.causes:
        return ""
    remedy = _helpful_remedy(analysis)
    if remedy is None:
        return (
            "No remedy was found that removes the fault. "
            "Ask an analyst whether more data, corrected data or another kind of model is needed."
        )
    return f"{sentence(remedy.description)} {outcome(remedy)}"


def _predicted(model: ModelResult, analysis: Analysis) -> list[str]:
    """A few are told one by one, though no figure is given from a model that is not to be relied on."""
    predictions, names = analysis.predictions, model.names
    if predictions is None or len(predictions.flags) > _MOST_TOLD or not 0 < len(predictions.inputs) <= _MOST_NAMED:
        return [_doubted(predictions)]
    told = []
    for case, note in enumerate(predictions.notes):
        values = {name: as_typed(column.text(case)) for name, column in predictions.inputs.items()}
        where = listed([f"{names.prose(name)} is {names.amount(name, text)}" for name, text in values.items() if text])
        if predictions.flags[case]:
            told.append(f"Do not rely on the prediction where {where}. {note}")
        elif not note and model.verdict != "fail":
            told.append(f"Where {where}, the model predicts {_prediction(predictions, case, names, analysis)}.")
    return told


def _prediction(predictions: Predictions, case: int, names: Names, analysis: Analysis) -> str:
    estimate, low, high = (float(each[case]) for each in (predictions.estimate, predictions.low, predictions.high))
    decimals = places(estimate, (high - low) / 2)
    middle = fixed(estimate, decimals)
    if analysis.response_variable:
        middle = names.amount(analysis.response_variable, middle)
    return f"{middle} (between {fixed(low, decimals)} and {fixed(high, decimals)} for a single case)"


def _doubted(predictions: Predictions | None) -> str:
    flags = predictions.flags if predictions else ()
    reasons = {
        "impossible": "an impossible value",
        "extrapolation": "a case unlike any in the data",
        "unseen_level": "a category that the data lack",
    }
    doubtful = [case for case in flags if case]
    if not doubtful:
        return ""
    which = "the prediction" if len(flags) == 1 else f"{len(doubtful):,} of the {len(flags):,} predictions"
    seen = set().union(*doubtful)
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


def _cautions(model: ModelResult, analysis: Analysis) -> list[str]:
    checks = analysis.checks
    # Hints, and faults that the model's own settings handle.
    seen = [check.summary for check in checks.values() if check.verdict == "pass" and (check.hint or check.pattern)]
    cautions = [*analysis.notes, *_rows_lost(analysis), *seen]
    if (time := model.source.likely_order) and checks["independence"].verdict == "skipped":
        cautions.append(
            f"The rows are taken to be unrelated. If they form a series by {model.names.prose(time)}, "
            "the ranges may be too narrow: that was not checked."
        )
    if unsure := [name for name, check in checks.items() if check.low_power and not check.hint]:
        missed = _faults(unsure) if len(unsure) < 3 else "any but a strong fault"
        cautions.append(f"With only {count(analysis.fit.n, 'row')}, the checks could miss {missed}.")
    return cautions


def _news(history: History | None) -> list[str]:
    if history is None or history.last_run is None:
        return []
    changes = [change.summary for change in history.changes]
    first, *others = changes or ["Nothing has changed by more than chance would explain."]
    return [f"The last run was on {history.last_run.day} {history.last_run:%B %Y}. {first}", *others, history.forecast]
