"""The verdict on the model as typed, and on a remedy, in one line."""

from reportgen.analysis.judgements import is_handled, standing
from reportgen.core.wording import capitalized, count, listed
from reportgen.results.model import Analysis, Remedy

MOST_FAULTS = 2  # that page 1 tells


def sentence(text: str) -> str:
    return capitalized(text if text.endswith((".", "?")) else f"{text}.")


def faults_found(analysis: Analysis) -> str:
    told = [sentence(analysis.checks[name].headline) for name in analysis.causes[:MOST_FAULTS]]
    if more := len(analysis.causes) - len(told):
        told.append(f"The checks found {count(more, 'lesser fault')} too.")
    return " ".join(told)


def brief(analysis: Analysis) -> str:
    checks = analysis.checks
    if analysis.causes:
        return faults_found(analysis)
    match standing("pass", analysis):
        case "unchecked":
            return checks["linearity"].summary
        case "thin":
            return f"No clear fault was found, but with only {count(analysis.fit.n, 'row')} one could be missed."
    if handled := [check.fault for check in checks.values() if is_handled(check)]:
        return f"The checks found {listed(handled)}, but nothing that changes the conclusions."
    if hints := [check.fault for check in checks.values() if check.hint]:
        return f"No clear fault was found, only {'hints' if hints[1:] else 'a hint'} of {listed(hints)}."
    return "The checks found no fault that matters."


def after(remedy: Remedy) -> str:
    if not remedy.causes_after:
        return "Refitted that way, the model shows no fault."
    return f"Refitted that way, the model still has {listed(remedy.leaves)}."
