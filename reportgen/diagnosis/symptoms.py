"""Folds under each cause the other checks that it sets off."""

from dataclasses import replace

from reportgen.checks.catalog import checks_showing
from reportgen.diagnosis.search import Search
from reportgen.diagnosis.verdicts import Diagnosis
from reportgen.faults.kinds import NO_FAULT, Account, BadRows, without
from reportgen.faults.suspects import damage
from reportgen.results import Check, CheckName

LOOKS: dict[CheckName, tuple[str, str]] = {
    "linearity": ("Looks curved", "The residuals look curved"),
    "outliers": ("Some rows look extreme", "Some rows look extreme"),
    "influence": ("Some rows seem to pull the fit", "Some rows seem to pull the fit their own way"),
    "homoscedasticity": ("The spread looks unequal", "The spread looks unequal"),
    "independence": ("Errors look linked", "Neighbouring errors look linked"),
    "normality": ("Errors look skewed or heavy-tailed", "The errors look skewed or heavy-tailed"),
}
MENDED: dict[CheckName, str] = {
    "linearity": "the shape of the relationship is mended",
    "outliers": "the outliers are set aside",
    "influence": "the influential rows are set aside",
    "homoscedasticity": "the unequal spread is mended",
    "independence": "the link between rows is allowed for",
    "normality": "the errors’ shape is mended",
}


def with_symptoms(diagnosis: Diagnosis) -> dict[CheckName, Check]:
    """A symptom is a check that the model fails as it stands, and passes once a cause is mended."""
    checks = {name: finding.check for name, finding in diagnosis.findings.items()}
    causes = [name for name in diagnosis.causes if diagnosis.findings[name].faults]
    if diagnosis.search is None or not causes:
        return checks
    search = diagnosis.search
    blamed = {name: _as_searched(search, diagnosis.findings[name].faults) for name in causes}
    handled = search.best.difference(*blamed.values())
    for name in showing(search, handled):
        if checks[name].verdict == "pass" and not checks[name].pattern:
            cause = next((cause for cause in causes if name not in showing(search, handled | blamed[cause])), causes[0])
            headline, looks = LOOKS[name]
            summary = f"{looks}, but no longer once {MENDED[cause]}."
            checks[name] = replace(
                checks[name], verdict="warn", headline=headline, summary=summary, explained_by=cause, low_power=False
            )
    return checks


def _as_searched(search: Search, faults: Account) -> Account:
    """Rows are numbered differently in a sample."""
    rows = search.best - without(search.best, BadRows) if faults != without(faults, BadRows) else NO_FAULT
    return faults & search.best | rows


def showing(search: Search, account: Account) -> list[CheckName]:
    """The checks that would fail beyond this account."""
    shown = []
    for symptom in search.symptoms(account):
        name, *of_rows = checks_showing(symptom, account)
        if of_rows:
            harm = damage(search.trials.refit(symptom), search.trials.refit(without(symptom, BadRows)))
            if not harm.matters:
                continue
            name = "influence" if harm.remote else name
        shown.append(name)
    return shown
