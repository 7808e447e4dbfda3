"""Steps that put the response, or skewed predictors, on another scale."""

from dataclasses import replace

from reportgen.checks.finding import Case
from reportgen.faults.kinds import Account, Rescale, every, without
from reportgen.faults.rescaling import loggable
from reportgen.formula.syntax import quote
from reportgen.remedies.step import Step, typed
from reportgen.wording import listed

OWN_UNITS = 3.0  # in units of the score: what it is worth to leave the response as it is
POWERS = {
    0.5: ("sqrt({})", "square root"),
    1 / 3: ("I({}^(1/3))", "cube root"),
    -0.5: ("I(1 / sqrt({}))", "reciprocal square root"),
    -1.0: ("I(1 / {})", "reciprocal"),
    2.0: ("I({}^2)", "square"),
}


def rescaled(case: Case, account: Account) -> Step:
    [rescale] = every(account, Rescale)
    unlogged = without(account, Rescale) | {replace(rescale, power=1)}
    if rescale.logged and case.searched.score(unlogged) <= case.searched.score(account) + OWN_UNITS:
        return _predictors_logged(case, rescale.logged)
    y = case.fit.sample.response.text
    shifted = f"{y} + {typed(rescale.shift)}" if rescale.shift else y
    plus = f" (plus {typed(rescale.shift)}, for its zeros)" if rescale.shift else ""
    if rescale.power:
        pattern, called = POWERS[rescale.power]
        response = pattern.format(f"({shifted})" if rescale.shift and "({})" not in pattern else shifted)
        return Step("box_cox", f"model the {called} of {case.response}{plus}", response=response)
    response = f"log1p({y})" if rescale.shift == 1 else f"log({shifted})"
    logged = listed([case.response + plus, *map(case.called, rescale.logged)], 5)
    kind = "log_log" if rescale.logged else "log_response"
    return Step(kind, f"put {logged} on a log scale", response=response, terms=_logs(case, rescale.logged))


def skewed_predictors_logged(case: Case) -> list[Step]:
    names = loggable(case.searched.problem, skewed=True)
    return [_predictors_logged(case, names)] if names else []


def _predictors_logged(case: Case, names: tuple[str, ...]) -> Step:
    words = f"put {listed(list(map(case.called, names)), 5)} on a log scale"
    return Step("log_predictor", words, terms=_logs(case, names))


def untransformed(case: Case) -> list[Step]:
    sample = case.fit.sample
    if sample.response.shape not in ("log", "log1p", "sqrt") or not sample.undoable or sample.weights is not None:
        return []
    return [Step("plain_response", f"model {case.response} as it is", response=quote(sample.response.variables[0]))]


def _logs(case: Case, names: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    logs = {text: f"log({text})" for text in (case.searched.problem.predictors[name].text for name in names)}
    return {
        term.text: (term.with_parts(logs),)
        for term in case.fit.sample.terms
        if any(factor.text in logs for factor in term.factors)
    }
