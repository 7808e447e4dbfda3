"""The verdict in a client's words: how far it can be trusted, and its reason in one line."""

from reportgen.core.wording import capitalized, count, listed
from reportgen.effects.sentences import SIGNIFICANCE, is_clear
from reportgen.results.checks import Check, Verdict
from reportgen.results.model import Analysis, Remedy


def sentence(text: str) -> str:
    return capitalized(text if text.endswith((".", "?")) else f"{text}.")


def is_handled(check: Check) -> bool:
    """It found a fault, which the model's own settings allow for or which is too slight to matter."""
    return check.verdict == "pass" and bool(check.pattern) and not check.hint


def standing(verdict: Verdict, analysis: Analysis) -> str:
    """A pass says little if most checks could not run, or had too few rows to find anything."""
    checks = analysis.checks.values()
    skipped = sum(check.verdict == "skipped" for check in checks)
    weak = sum(check.low_power or check.hint for check in checks)
    if verdict != "pass" or skipped + weak <= len(checks) / 2:
        return verdict
    return "unchecked" if skipped > len(checks) / 2 else "thin"


def brief(analysis: Analysis) -> str:
    """A good verdict must not seem to cover a prediction that is flagged."""
    flagged = sum(map(bool, analysis.predictions.flags)) if analysis.predictions and not analysis.causes else 0
    return _reason(analysis) + f" Do not rely on {count(flagged, 'flagged prediction')}." * bool(flagged)


def _reason(analysis: Analysis) -> str:
    checks = analysis.checks
    if analysis.causes:
        return " ".join(sentence(checks[name].headline) for name in analysis.causes)
    match standing("pass", analysis):
        case "unchecked":
            return checks["linearity"].summary
        case "thin":
            return f"No clear fault was found, but with only {count(analysis.fit.n, 'row')} one could be missed."
    if handled := [check.fault for check in checks.values() if is_handled(check)]:
        return f"The checks found {listed(handled)}, but nothing that changes the conclusions."
    if hints := [check.fault for check in checks.values() if check.hint]:
        return f"No clear fault was found, only {'hints' if hints[1:] else 'a hint'} of {listed(hints)}."
    if analysis.fit.f_p > SIGNIFICANCE and not any(
        is_clear(each) for effect in analysis.effects for each in effect.contrasts
    ):
        return "The checks found no fault that matters, but the model finds no clear link."
    return "The checks found no fault that matters."


def outcome(remedy: Remedy) -> str:
    if not remedy.causes_after:
        return "Refitted that way, the model shows no fault."
    return f"Refitted that way, the model still has {listed(remedy.leaves)}."


def misleads_single_cases(analysis: Analysis) -> bool:
    """The range for one new case rests on even, bell-shaped errors, whatever the standard errors allow for."""
    checks = analysis.checks["homoscedasticity"], analysis.checks["normality"]
    return any(check.verdict in ("warn", "fail") or is_handled(check) for check in checks)
